"""The REST API of casework. A view checks the input and calls the action's one function."""
