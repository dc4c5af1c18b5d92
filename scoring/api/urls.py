from django.urls import path, register_converter
from django.urls.converters import PathConverter

from scoring.api import feed, lists, models, thresholds, transactions


class AnyText(PathConverter):
    regex = r"[\s\S]+"  # an id may hold a line break, where a path's pattern stops


register_converter(AnyText, "text")

urlpatterns = [
    path("transactions", transactions.TransactionListView.as_view()),
    path("transactions/<text:id>", transactions.TransactionDetailView.as_view()),
    path("labels", transactions.LabelListView.as_view()),
    path("feed", feed.FeedView.as_view()),
    path("lists", lists.ListEntryListView.as_view()),
    path("lists/<int:pk>", lists.ListEntryDetailView.as_view()),
    path("thresholds", thresholds.ThresholdsView.as_view()),
    path("thresholds/preview", thresholds.ThresholdsPreviewView.as_view()),
    path("models", models.ModelListView.as_view()),
    path("models/training", models.TrainingView.as_view()),
    path("models/training/cancel", models.CancelTrainingView.as_view()),
    path("models/schedule", models.ScheduleView.as_view()),
    path("models/<int:pk>", models.ModelDetailView.as_view()),
    path("models/<int:pk>/promote", models.PromotionView.as_view()),
    path("models/<int:pk>/rollback", models.RollbackView.as_view()),
    path("models/<int:pk>/evaluate", models.EvaluationView.as_view()),
    path("models/<int:pk>/shadow", models.ShadowView.as_view()),
    path("models/<int:pk>/card", models.ModelCardView.as_view()),
]
