from django.urls import path, register_converter
from django.urls.converters import PathConverter

from scoring.api import feed, lists, models, thresholds, transactions


class AnyText(PathConverter):
    regex = r"[\s\S]+"  # an id may hold a line break, where a path's pattern stops


register_converter(AnyText, "text")

urlpatterns = [
    path("transactions", transactions.Transactions.as_view()),
    path("transactions/<text:id>", transactions.OneTransaction.as_view()),
    path("labels", transactions.Labels.as_view()),
    path("feed", feed.Feed.as_view()),
    path("lists", lists.Entries.as_view()),
    path("lists/<int:pk>", lists.Entry.as_view()),
    path("thresholds", thresholds.Rates.as_view()),
    path("thresholds/preview", thresholds.RatesPreview.as_view()),
    path("models", models.Models.as_view()),
    path("models/training", models.Training.as_view()),
    path("models/training/cancel", models.Cancellation.as_view()),
    path("models/schedule", models.Schedule.as_view()),
    path("models/<int:pk>", models.OneModel.as_view()),
    path("models/<int:pk>/promote", models.Promotion.as_view()),
    path("models/<int:pk>/rollback", models.Rollback.as_view()),
    path("models/<int:pk>/evaluate", models.Evaluating.as_view()),
    path("models/<int:pk>/shadow", models.InShadow.as_view()),
    path("models/<int:pk>/card", models.Card.as_view()),
]
