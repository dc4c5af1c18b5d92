"""API views of the filing institutions."""

from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from graphml.errors import InputError
from investigations.api.reports.base import ReportView
from investigations.api.serializers.reports import PlainSerializer
from investigations.models import FilingInstitution
from investigations.reports import institution as institutions
from investigations.reports.access import READERS
from investigations.reports.plain.form import PlainInstitution
from investigations.reports.regime import details_of, regime_of


class InstitutionSerializer(PlainSerializer):
    def get_fields(self) -> dict[str, Any]:
        texts = {
            name: serializers.CharField(required=False, allow_blank=True, help_text=field.title)
            for name, field in PlainInstitution.model_fields.items()
        }
        return super().get_fields() | texts


class InstitutionChangeSerializer(InstitutionSerializer):
    regime = serializers.ChoiceField(FilingInstitution.Regime.choices, required=False, help_text="It never changes.")
    retired = serializers.BooleanField(required=False)


class NewInstitutionSerializer(InstitutionSerializer):
    regime = serializers.ChoiceField(FilingInstitution.Regime.choices)


class CheckedInstitutionSerializer(InstitutionSerializer):
    """It has the fields of its own regime alone."""

    problems = serializers.DictField()

    def to_representation(self, instance: FilingInstitution) -> dict[str, Any]:
        regime, details = regime_of(instance), details_of(instance)
        values = details.model_dump(include=set(regime.institution_fields))
        return {**values, "problems": regime.institution_problems(details)}


class ListedInstitutionSerializer(CheckedInstitutionSerializer):
    id = serializers.IntegerField()
    regime = serializers.ChoiceField(FilingInstitution.Regime.choices)
    retired = serializers.BooleanField()

    def to_representation(self, instance: FilingInstitution) -> dict[str, Any]:
        own = {"id": instance.pk, "regime": instance.regime, "retired": instance.retired}
        return own | super().to_representation(instance)


class InstitutionViewSet(ViewSetMixin, ReportView):
    needs = {"GET": (*institutions.EDITORS, *READERS), "POST": institutions.EDITORS, "PATCH": institutions.EDITORS}

    @extend_schema("reports_institutions_list", responses=ListedInstitutionSerializer(many=True))
    def list_institutions(self, request: Request) -> Response:
        """The filing institutions, oldest first."""
        return self.paged(FilingInstitution.objects.order_by("pk"), ListedInstitutionSerializer)

    @extend_schema(
        "reports_institutions_add", request=NewInstitutionSerializer, responses={201: ListedInstitutionSerializer}
    )
    def add(self, request: Request) -> Response:
        """Add an institution. It needs a `name`, and takes only the fields of its `regime`."""
        values = self.body(NewInstitutionSerializer)
        filer = institutions.add_institution(self.actor, values.pop("regime"), values)
        return Response(ListedInstitutionSerializer(filer).data, status=201)

    @extend_schema("reports_institutions_read", responses=ListedInstitutionSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """An institution's details, and their problems."""
        return Response(ListedInstitutionSerializer(get_object_or_404(FilingInstitution, pk=pk)).data)

    @extend_schema(
        "reports_institutions_edit", request=InstitutionChangeSerializer, responses=ListedInstitutionSerializer
    )
    def edit(self, request: Request, pk: int) -> Response:
        """Change the fields given, or retire it. Approved reports keep the details that they were approved with."""
        filer, values = get_object_or_404(FilingInstitution, pk=pk), self.body(InstitutionChangeSerializer)
        if values.pop("regime", filer.regime) != filer.regime:
            raise InputError("An institution's regime never changes. Add another institution, and retire this one.")
        retired = values.pop("retired", None)
        with transaction.atomic():
            filer = institutions.edit_institution(self.actor, filer, values)
            if retired is not None:
                filer = institutions.set_retired(self.actor, filer, retired)
        return Response(ListedInstitutionSerializer(filer).data)

    @extend_schema("reports_institution_read", responses=CheckedInstitutionSerializer)
    def read_default(self, request: Request) -> Response:
        """The details of the default institution, which is the oldest in use."""
        filer = institutions.default_institution() or FilingInstitution(details="{}")
        return Response(CheckedInstitutionSerializer(filer).data)

    @extend_schema("reports_institution_edit", request=InstitutionSerializer, responses=CheckedInstitutionSerializer)
    def edit_default(self, request: Request) -> Response:
        """Change the default institution. If there is none, this adds one that files with FinCEN."""
        institutions.save_institution(self.actor, self.body(InstitutionSerializer))
        return self.read_default(request)


def find_institution(pk: int) -> FilingInstitution:
    if (found := FilingInstitution.objects.filter(pk=pk).first()) is None:
        raise InputError(f"There is no institution {pk}.")
    return found
