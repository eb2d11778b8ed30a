# The one operation that the person examples call. scripts/servers/person_api.py serves it.
openapi: 3.0.2
info: {title: Stand-in Person API, version: "1"}
paths:
  /people:
    get:
      operationId: getPeople
      parameters:
        - {name: "filter[identifiers.name]", in: query, schema: {type: string}}
        - {name: "filter[identifiers.value]", in: query, explode: false, schema: {$ref: "#/components/schemas/Values"}}
        - {name: "filter[jobs.department]", in: query, explode: false, schema: {$ref: "#/components/schemas/Values"}}
        - {name: include, in: query, schema: {type: string}}
        - {name: "page[size]", in: query, schema: {type: integer}}
      responses:
        "200": {description: "People, as JSON:API"}
components:
  schemas:
    Values: {type: array, maxItems: 10, items: {type: string}}
