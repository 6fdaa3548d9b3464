from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import models

from prism_core.prepared import Slot


@models.IntegerField.register_lookup
@models.CharField.register_lookup
@models.ForeignKey.register_lookup
@models.UUIDField.register_lookup
class AnyOf(models.Lookup[Any]):
    """Like `in`, with the values as one parameter, since a statement takes at most 65,535."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        if isinstance(self.rhs, Slot):
            # In a subquery, the list's length cannot make the planner plan each call anew.
            array = f"{self.lhs.output_field.cast_db_type(connection)}[]"
            return f"{column} = ANY((SELECT %s::{array})::{array})", [*parameters, self.rhs]
        if not (values := list(self.rhs)):
            raise EmptyResultSet
        return f"{column} = ANY(%s)", [*parameters, values]
