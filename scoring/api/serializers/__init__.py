"""The larger sets of serializers, named for their views' module. The rest stand beside their views."""
