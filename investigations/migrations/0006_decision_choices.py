from django.apps.registry import Apps
from django.db import migrations, models


def recover_choices(apps: Apps, schema_editor: object) -> None:
    """Earlier verdicts stored only the outcome of their choices, which serves as well."""
    decisions = apps.get_model("investigations", "Decision").objects
    with_exceptions = models.Q(pk__in=decisions.filter(transactions__covered=False).values("pk"))
    with_roles = models.Q(pk__in=decisions.filter(roles__isnull=False).values("pk"))
    for decision in decisions.filter(with_exceptions | with_roles):
        left_out = decision.transactions.filter(covered=False).values_list("transaction", flat=True)
        decision.choices = {"left_out": sorted(left_out), "roles": dict(decision.roles.values_list("entity", "role"))}
        decision.save(update_fields=["choices"])


class Migration(migrations.Migration):
    dependencies = [("investigations", "0005_draws_without_overflow")]

    operations = [
        migrations.AddField(model_name="decision", name="choices", field=models.JSONField(default=dict)),
        migrations.RunPython(recover_choices, migrations.RunPython.noop),
    ]
