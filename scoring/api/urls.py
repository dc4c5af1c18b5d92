from django.urls import path, register_converter
from django.urls.converters import PathConverter

from scoring.api import feed, lists, models, profiles, rules, sources, thresholds, transactions


class AnyText(PathConverter):
    regex = r"[\s\S]+"  # an id may hold a line break, where a path's pattern stops


register_converter(AnyText, "text")

urlpatterns = [
    path("transactions", transactions.TransactionListView.as_view()),
    path("transactions/<text:id>", transactions.TransactionDetailView.as_view()),
    path("labels", transactions.LabelListView.as_view()),
    path("sources", sources.SourceListView.as_view()),
    path("sources/<str:name>/events", transactions.EventListView.as_view()),
    path("sources/<str:name>/events/<text:id>", transactions.EventDetailView.as_view()),
    path("sources/<str:name>/labels", transactions.EventLabelListView.as_view()),
    path("profiles", profiles.ProfileListView.as_view()),
    path("feed", feed.FeedView.as_view()),
    path("lists", lists.ListEntryViewSet.as_view({"get": "list_entries", "post": "add"})),
    path("lists/<int:pk>", lists.ListEntryViewSet.as_view({"delete": "remove"})),
    path("rules", rules.RuleViewSet.as_view({"get": "list_rules", "post": "add"})),
    path("rules/<int:pk>", rules.RuleViewSet.as_view({"get": "retrieve", "patch": "change"})),
    path("thresholds", thresholds.ThresholdsViewSet.as_view({"get": "retrieve", "put": "set_rates"})),
    path("thresholds/preview", thresholds.ThresholdsViewSet.as_view({"get": "preview"})),
    path("models", models.TrainedModelViewSet.as_view({"get": "list_models"})),
    path("models/training", models.TrainingViewSet.as_view({"get": "latest", "post": "start"})),
    path("models/training/cancel", models.TrainingViewSet.as_view({"post": "cancel"})),
    path("models/schedule", models.ScheduleView.as_view()),
    path("models/<int:pk>", models.TrainedModelViewSet.as_view({"get": "retrieve"})),
    path("models/<int:pk>/promote", models.TrainedModelViewSet.as_view({"post": "promote"})),
    path("models/<int:pk>/rollback", models.TrainedModelViewSet.as_view({"post": "roll_back"})),
    path("models/<int:pk>/evaluate", models.TrainedModelViewSet.as_view({"post": "evaluate"})),
    path(
        "models/<int:pk>/shadow",
        models.TrainedModelViewSet.as_view({"get": "shadow_scores", "put": "start_shadow", "delete": "stop_shadow"}),
    ),
    path("models/<int:pk>/card", models.TrainedModelViewSet.as_view({"get": "card"})),
]
