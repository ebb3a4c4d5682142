"""The YAML's JSON Schema, with which an editor completes and checks it."""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from leadhive.config.project import Project

FILE_NAME = "leadhive.schema.json"


class _AsTyped(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """An editor does not know the values of environment variables."""
        found = super().str_schema(schema)
        return found | ({"pattern": found["pattern"] + r"|\$\{\w+\}"} if "pattern" in found else {})


def json_schema() -> str:
    schema = Project.model_json_schema(schema_generator=_AsTyped)
    # A folder's files are merged, so no single one needs any key.
    del schema["required"]
    return json.dumps({"$schema": _AsTyped.schema_dialect, **schema, "title": "leadhive"}, indent=1) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
