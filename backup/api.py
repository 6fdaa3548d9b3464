"""`/api/v1/parcels/<id>`: the bytes of an export or a backup, on their way in or out."""

from io import BytesIO
from uuid import UUID

from django.http import FileResponse
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from backup import transfers
from prism_core.authentication import BearerAuthentication, caller_of
from prism_host.protocol.arguments import Arguments


class Position(Arguments):
    offset: int = Field(0, ge=0, lt=2**40)


class ParcelView(APIView):
    authentication_classes = [BearerAuthentication]
    schema = None

    def get(self, request: Request, parcel: UUID) -> FileResponse:
        transfers.require_access(caller_of(request))
        return FileResponse(transfers.existing(parcel).open("rb"))

    def put(self, request: Request, parcel: UUID) -> Response:
        """A file of any size fits, in pieces that are each within the limit of a request."""
        transfers.require_access(caller_of(request))
        offset = Position.parse(request.query_params.dict()).offset
        transfers.upload(parcel, request.stream or BytesIO(), offset)
        return Response({})
