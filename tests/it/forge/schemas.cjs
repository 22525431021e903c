// node schemas.cjs FOLDER REQUESTS: prints what is wrong with the requests, by the schemas in FOLDER.
// NODE_PATH must lead to ajv and @octokit/graphql-schema.
const fs = require("fs");
const path = require("path");
const Ajv = require("ajv");
const graphql = require("graphql");

const [folder, file] = process.argv.slice(2);
const read = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts)));
const isGitHub = path.basename(folder) === "github";
const spec = read(folder, isGitHub ? "openapi-subset.json" : "openapi-v2-subset.json");
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
// GitLab publishes no schema for these.
const UNPUBLISHED = /\/(discussions|notes)(\/\w+)?$|\/user$|\/projects\/[^/]+$|\/graphql$/;
const documents = new Set();

// Follows references, and forbids the unknown fields that the published schemas let through.
function strict(node) {
  if (Array.isArray(node)) return node.map(strict);
  if (node === null || typeof node !== "object") return node;
  if (node.$ref) return strict(node.$ref.split("/").slice(1).reduce((at, key) => at[key], spec));
  const kept = Object.entries(node).filter(([key]) => !["nullable", "example", "examples"].includes(key));
  const copy = Object.fromEntries(kept.map(([key, value]) => [key, strict(value)]));
  return copy.type === "object" && copy.properties ? { ...copy, additionalProperties: false } : copy;
}

function misfits(schema, value) {
  return ajv.validate(schema, value) ? [] : [JSON.stringify(ajv.errors)];
}

function githubSchema() {
  const published = read(process.env.NODE_PATH.split(path.delimiter)[0], "@octokit/graphql-schema/schema.json");
  return graphql.buildClientSchema(published.data ?? published, { assumeValid: true });
}

let schema;
function graphqlFaults({ query, variables = {} }) {
  schema ??= githubSchema();
  documents.add(query);
  const document = graphql.parse(query);
  const values = graphql.getVariableValues(schema, document.definitions[0].variableDefinitions, variables);
  const rules = [...graphql.specifiedRules, graphql.NoDeprecatedCustomRule];
  return [...graphql.validate(schema, document, rules), ...(values.errors ?? [])].map(String);
}

function restFaults(method, url, body) {
  const route = url.pathname.replace(/^\/api\/v3/, "");
  const fits = (template) => new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}$`).test(route);
  const operation = Object.entries(spec.paths).find(([at, methods]) => fits(at) && methods[method])?.[1][method];
  if (!operation) return !isGitHub && UNPUBLISHED.test(route) ? [] : ["no such operation"];
  const parameters = strict(operation.parameters ?? []);
  const faults = [...url.searchParams].flatMap(([name, value]) => {
    const known = parameters.find((it) => it.in === "query" && it.name === name);
    // GitLab pages some lists for which its schema names no parameter.
    if (!known) return !isGitHub && /page$/.test(name) ? [] : [`no parameter ${name}`];
    return (known.schema ?? known).enum?.includes(value) === false ? [`${name} cannot be ${value}`] : [];
  });
  const shape = strict(operation.requestBody?.content["application/json"].schema) ?? parameters.find((it) => it.in === "body")?.schema;
  if (!body) return faults;
  return [...faults, ...(shape ? misfits(shape, body) : ["takes no body"])];
}

const faults = read(file).flatMap(({ method, path: target, body }) => {
  const url = new URL(target, "http://localhost");
  const found = isGitHub && body?.query ? graphqlFaults(body) : restFaults(method.toLowerCase(), url, body);
  if (body?.position) found.push(...misfits(read(folder, "position.schema.json"), body.position));
  return found.map((fault) => `${method} ${url.pathname}: ${fault}`);
});
console.log(JSON.stringify({ faults: [...new Set(faults)], documents: documents.size }));
