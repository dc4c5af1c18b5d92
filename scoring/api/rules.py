"""The API for rules."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from graphml.errors import InputError
from scoring.models import Rule, RuleAction, RuleState
from scoring.priorities import PRIORITY_WORDS
from scoring.rules.actions import RuleTerms, create_rule, edit_rule, set_rule_state
from scoring.rules.periods import all_rules
from scoring.sources.names import source_named
from scoring.typologies import Typology


class RuleTermsSerializer(serializers.Serializer[Any]):
    when = serializers.CharField(trim_whitespace=False, help_text="A condition.")
    action = serializers.ChoiceField(RuleAction.values)
    priority = serializers.ChoiceField(PRIORITY_WORDS, required=False, help_text="Of its alerts. By default, high.")
    typology = serializers.ChoiceField(Typology.values, required=False, allow_blank=True)
    expires_at = serializers.DateTimeField(required=False, allow_null=True)
    note = serializers.CharField(required=False, allow_blank=True)


class NewRuleSerializer(RuleTermsSerializer):
    name = serializers.CharField()
    source = serializers.CharField(  # type: ignore[assignment]
        required=False, help_text="Whose rows it is about. By default the first source's. It never changes."
    )
    state = serializers.ChoiceField(RuleState.values, required=False, help_text="By default, draft.")


class RuleChangeSerializer(NewRuleSerializer):
    state = serializers.ChoiceField(RuleState.values, help_text="For `version`, or else for the newest version.")
    version = serializers.IntegerField(min_value=1, help_text="With `state` alone. An earlier one rolls the rule back.")
    revision = serializers.IntegerField(min_value=1, help_text="The one that you last read. If it is stale, 409.")


class RuleVersionSerializer(RuleTermsSerializer):
    version = serializers.IntegerField(source="number")
    author = serializers.CharField(source="author.username", allow_null=True)
    created_at = serializers.DateTimeField()


class RuleSerializer(serializers.Serializer[Rule]):
    """Its terms are those of the version that is live, or else in shadow, or else the newest."""

    id = serializers.IntegerField()
    name = serializers.CharField()
    source = serializers.CharField(source="source.name")  # type: ignore[assignment]
    state = serializers.ChoiceField(RuleState.values)
    version = serializers.IntegerField(source="current.number")
    when = serializers.CharField(source="current.when")
    action = serializers.ChoiceField(RuleAction.values, source="current.action")
    priority = serializers.ChoiceField(PRIORITY_WORDS, source="current.priority")
    typology = serializers.CharField(source="current.typology", allow_blank=True)
    expires_at = serializers.DateTimeField(source="current.expires_at", allow_null=True)
    note = serializers.CharField(source="current.note", allow_blank=True)
    live_version = serializers.IntegerField(source="live.version.number", allow_null=True)
    shadow_version = serializers.IntegerField(source="shadow.version.number", allow_null=True)
    revision = serializers.IntegerField(source="newest.number", help_text="The number of its newest version.")
    versions = RuleVersionSerializer(many=True, help_text="Oldest first.")


class RuleFilterSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(RuleState.values, required=False)
    source = serializers.CharField(required=False)  # type: ignore[assignment]


class RuleViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.DRAFT_RULES, "PATCH": Permission.DRAFT_RULES}

    @extend_schema(parameters=[RuleFilterSerializer], responses=RuleSerializer(many=True))
    def list_rules(self, request: Request) -> Response:
        """All rules, oldest first."""
        asked = self.query(RuleFilterSerializer)
        rules = all_rules().filter(source=source_named(asked["source"])) if "source" in asked else all_rules()
        return self.paged([rule for rule in rules if asked.get("state") in (None, rule.state)], RuleSerializer)

    @extend_schema(request=NewRuleSerializer, responses={201: RuleSerializer})
    def add(self, request: Request) -> Response:
        """Make a rule. Only an approver or an admin can make it live."""
        body = self.body(NewRuleSerializer)
        name, state = body.pop("name"), body.pop("state", RuleState.DRAFT)
        source = source_named(body.pop("source", None))
        return _described(create_rule(self.actor, name, RuleTerms(**body), state, source=source).pk, 201)

    @extend_schema(responses=RuleSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """One rule, with all its versions."""
        return _described(pk)

    @extend_schema(request=RuleChangeSerializer, responses=RuleSerializer)
    def change(self, request: Request, pk: int) -> Response:
        """Add a version, give one a state, or both. What is live changes only by a `state`."""
        rule, body = get_object_or_404(Rule, pk=pk), self.body(RuleChangeSerializer, partial=True)
        based_on, number = body.pop("revision", None), body.pop("version", None)
        if body.pop("source", rule.source.name) != rule.source.name:
            raise InputError(f"The rule stays one of the source {rule.source}. Make a new rule for another source.")
        if body.keys() == {"state"}:
            set_rule_state(self.actor, rule, body["state"], number, based_on)
        elif number is None:
            edit_rule(self.actor, rule, based_on, **body)
        else:
            raise InputError("Send `version` with `state` alone. A version never changes: other fields add a new one.")
        return _described(pk)


def _described(pk: int, status: int = 200) -> Response:
    return Response(RuleSerializer(get_object_or_404(all_rules(), pk=pk)).data, status=status)
