from django.urls import path

from frontend.views import entities, graph, search, transactions

urlpatterns = [
    path("entities/<int:pk>/", entities.entity, name="entity"),
    path("rings/<int:pk>/", entities.ring, name="ring"),
    path("transactions/", transactions.transactions, name="transactions"),
    path("transactions/table/", transactions.table, name="transaction_table"),
    path("transactions/export.csv", transactions.export, name="transactions_csv"),
    path("transactions/<int:seq>/", transactions.transaction, name="transaction"),
    path("graph/", graph.drawing, name="graph"),
    path("graph/export.csv", graph.export, name="graph_csv"),
    path("snapshots/", graph.save, name="save_snapshot"),
    path("snapshots/<int:pk>/", graph.snapshot, name="snapshot"),
    path("search/", search.search, name="search"),
    path("search/suggestions/", search.suggestions, name="search_suggestions"),
]
