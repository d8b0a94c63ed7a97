/** The API reference: the OpenAPI document as one page, with no script and nothing to fetch. */
import { hashSource, Html, markup } from './html.js';

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  contentEncoding?: string;
  description?: string;
  anyOf?: Schema[];
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  required?: string[];
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  maxItems?: number;
  pattern?: string;
}

interface Body {
  description: string;
  content: Record<string, { schema?: Schema; 'x-event-data'?: Schema }>;
}

interface Field {
  name: string;
  in?: string;
  required?: boolean;
  description?: string;
  schema: Schema;
}

interface Endpoint {
  operationId: string;
  tags: [string];
  summary: string;
  description: string;
  parameters: Field[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export interface ApiDocument {
  info: { title: string; version: string; description: string };
  paths: Record<string, Record<string, Endpoint>>;
  components: { schemas: Record<string, Schema> };
}

type Route = Endpoint & { method: string; path: string };

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; --rule: #8884; --quiet: light-dark(#59636e, #9aa4af); }
body { margin: 0; display: grid; grid-template-columns: 16rem minmax(0, 62rem); gap: 2.5rem; }
nav { position: sticky; top: 0; box-sizing: border-box; height: 100vh; overflow: auto; padding: 1.5rem; border-right: 1px solid var(--rule); }
nav a { display: block; padding-left: 1rem; }
summary { cursor: pointer; padding: 0.15rem 0; }
main { padding: 0 1.5rem 4rem 0; overflow-wrap: break-word; }
a { color: light-dark(#0b5cad, #79b8ff); text-decoration: none; }
a:hover { text-decoration: underline; }
h2 { margin-top: 3rem; }
h4 { margin: 1.25rem 0 0.25rem; }
section { border-top: 1px solid var(--rule); padding-bottom: 1.5rem; }
code { font: 0.87rem ui-monospace, monospace; }
small { color: var(--quiet); }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: 0.3rem 0.75rem 0.3rem 0; border-top: 1px solid var(--rule); text-align: left; vertical-align: top; font-weight: normal; }
th { width: 27%; }
.route { padding: 0.5rem 0.75rem; border-radius: 6px; background: #8882; }
@media (max-width: 50rem) { body { display: block; } nav { position: static; height: auto; } main { padding: 0 1rem; } }`;

export const REFERENCE_PAGE_POLICY = `default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; style-src ${hashSource(STYLE)}`;

/** Code spans are the only Markdown within the document's paragraphs. */
const prose = (text = '') => text.split('`').map((part, index) => (index % 2 ? markup`<code>${part}</code>` : part));

const joined = (parts: Html[], separator: string) => parts.map((part, index) => [index ? separator : '', part]);

function typeOf(schema: Schema): Html {
  const name = schema.$ref?.split('/').at(-1);
  if (name) return markup`<a href="#schema-${name}">${name}</a>`;
  const choices = schema.anyOf?.map(typeOf) ?? schema.enum?.map((value) => markup`<code>${value}</code>`);
  if (choices) return markup`${joined(choices, ' | ')}`;
  const { type = 'any JSON', items, additionalProperties, maxItems } = schema;
  const { minimum, maximum, minLength = 0, maxLength, pattern } = schema;
  const notes = [
    schema.format ?? schema.contentEncoding,
    maximum && `${minimum} to ${maximum}`,
    maxLength && `${minLength} to ${maxLength} characters`,
    maxItems && `up to ${maxItems} items`,
    pattern,
  ].filter(Boolean);
  const member = items ?? additionalProperties;
  return markup`${type} <small>${notes.join(', ')}</small>${member ? [' of ', typeOf(member)] : ''}`;
}

const fieldTable = (fields: Field[]): Html =>
  markup`<table>${fields.map(({ name, in: place, required, description, schema }) => {
    const traits = [place, required ? 'required' : ''].filter(Boolean).join(', ');
    return markup`<tr><th scope="row"><code>${name}</code> <small>${traits}</small><td>${typeOf(schema)}<td>${prose(description)}`;
  })}</table>`;

const propertyTable = ({ properties = {}, required = [] }: Schema = {}): Html =>
  fieldTable(
    Object.entries(properties).map(([name, schema]) => ({
      name,
      schema,
      required: required.includes(name),
      description: schema.description,
    })),
  );

function responseRow([status, { description, content }]: [string, Body]): Html {
  const forms = Object.entries(content).map(([mediaType, { schema, 'x-event-data': data = schema }]) => {
    return markup`<div>${data && typeOf(data)} <small>${mediaType}</small></div>`;
  });
  return markup`<tr><th scope="row">${status}<td>${forms}<td>${prose(description)}`;
}

const routeSection = ({ operationId, parameters, requestBody: body, ...route }: Route): Html => markup`
<section id="${operationId}">
<h3><a href="#${operationId}">${operationId}</a></h3>
<p class="route"><code><b>${route.method.toUpperCase()}</b> ${route.path}</code>
<p>${prose(route.summary)}. ${prose(route.description)}</p>
${parameters.length > 0 ? markup`<h4>Parameters</h4>${fieldTable(parameters)}` : ''}
${body && markup`<h4>Body <small>${body.description}</small></h4>${propertyTable(body.content['application/json']?.schema)}`}
<h4>Responses</h4>
<table>${Object.entries(route.responses).map(responseRow)}</table>
</section>`;

export function referencePage({ info, paths, components }: ApiDocument): string {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, endpoint]): Route => ({ ...endpoint, method, path })),
  );
  const groups = [...new Set(routes.map(({ tags }) => tags[0]))]
    .toSorted()
    .map((tag) => ({ tag, members: routes.filter(({ tags }) => tags[0] === tag) }));
  const link = ({ operationId }: Route): Html => markup`<a href="#${operationId}">${operationId}</a>`;
  const schemas = Object.entries(components.schemas).map(
    ([name, schema]) => markup`<section id="schema-${name}"><h3>${name}</h3>${propertyTable(schema)}</section>`,
  );

  return markup`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>${info.title} API</title>
<style>${new Html(STYLE)}</style>
<nav aria-label="Operations">
${groups.map(({ tag, members }) => markup`<details><summary>${tag}</summary>${members.map(link)}</details>`)}
<a href="#schemas">Schemas</a>
</nav>
<main>
<h1>${info.title} API <small>${info.version}</small></h1>
<p><a href="openapi.json">openapi.json</a> · <a href="retinue.proto">retinue.proto</a></p>
${info.description.split('\n\n').map((paragraph) => markup`<p>${prose(paragraph)}</p>`)}
${groups.map(({ tag, members }) => markup`<h2>${tag}</h2>${members.map(routeSection)}`)}
<h2 id="schemas">Schemas</h2>
${schemas}
</main>
</html>`.source;
}
