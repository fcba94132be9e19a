import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROPERTY_SCHEMAS } from '../../cli/template/resource-types';
import { CLUSTER_RESOURCE_TYPE } from '../../core/contract/clouds';
import { clusterProperties } from '../../core/contract/cluster';
import { flag, type Mapping, mapping, text } from '../../core/contract/schema';
import { PROVIDER_TYPE } from '../../core/packaging/provider';
import { providerProperties } from '../../core/packaging/provider-resources';
import { PROJECT_ROOT } from '../tools/tools';

/** A valibot schema or action, with the fields that its `type` gives it. */
interface Part {
  readonly kind: string;
  readonly type: string;
  readonly pipe?: Part[];
  readonly default?: unknown;
  readonly entries: Record<string, Part>;
  readonly forms: Part[];
  readonly item: Part;
  readonly literal: string;
  readonly options: unknown[];
  readonly requirement: unknown;
  readonly value: Part;
  readonly wrapped: Part;
}

const TYPES = { ...PROPERTY_SCHEMAS, [CLUSTER_RESOURCE_TYPE]: clusterProperties, [PROVIDER_TYPE]: providerProperties };

/** CloudFormation sends each of these as text. */
const SCALAR = { type: ['string', 'number', 'boolean'] };

/** Until it is packaged, a `source` may be any path. */
const LOCAL_OR_URL = text as unknown as Part;

const INTRINSIC = { type: 'object', minProperties: 1, maxProperties: 1, propertyNames: { pattern: '^(Ref$|Fn::)' } };

/**
 * The JSON Schema of a template, which constrains our resource types only. It is made here and not by valibot's
 * converter, which can neither see the forms of `oneOf` nor allow an intrinsic function in place of every value.
 *
 * An editor reads `!Ref Mode` as the text "Mode" and `!If [...]` as a list, so for `editor` values are only suggested.
 */
export function templateSchema(reader: 'exact' | 'editor'): Mapping {
  const exactly = (rule: Mapping): Mapping => (reader === 'exact' ? rule : {});
  const among = (values: unknown[]): Mapping => (reader === 'exact' ? { enum: values } : { examples: values });
  const orIntrinsic = (part: Part): Mapping => ({ if: { $ref: '#/definitions/intrinsic' }, else: convert(part) });
  const mapValues = (parts: Record<string, Part>): Mapping =>
    Object.fromEntries(
      Object.entries(parts).map(([key, part]) => [key, orIntrinsic(key === 'source' ? LOCAL_OR_URL : part)]),
    );

  function convert(part: Part): Mapping {
    if (part === (flag as unknown)) return exactly({ type: ['boolean', 'string'], pattern: caseless('true|false') });
    if (part === (mapping as unknown)) return exactly({ type: 'object' });
    if (part.pipe) return Object.assign({}, ...part.pipe.map(convert)) as Mapping;
    switch (part.type) {
      case 'object':
        return {
          properties: mapValues(part.entries),
          required: Object.keys(part.entries).filter((key) => part.entries[key]!.type !== 'optional'),
          additionalProperties: false,
        };
      case 'record':
        return { additionalProperties: orIntrinsic(part.value) };
      case 'array':
        return { ...exactly({ type: 'array' }), items: orIntrinsic(part.item) };
      case 'optional':
        return { ...convert(part.wrapped), default: part.default };
      case 'lazy':
        return { anyOf: part.forms.map(convert) };
      case 'union':
        return { anyOf: (part.options as Part[]).map(convert) };
      case 'picklist':
        return among(part.options);
      case 'literal':
        return among([part.literal]);
      case 'string':
      case 'number':
      case 'boolean':
      case 'custom':
        return exactly(SCALAR);
      case 'regex': {
        const { source, flags } = part.requirement as RegExp;
        return flags ? {} : exactly({ pattern: source });
      }
      default:
        // What a check or a transformation says is left to `validate`.
        if (part.kind !== 'schema' || part.type === 'unknown') return {};
        throw new Error(`The contract uses valibot's ${part.type}, which has no JSON Schema here yet.`);
    }
  }

  const perType = Object.entries(TYPES).map(([type, properties]) => ({
    if: { type: 'object', properties: { Type: { const: type } }, required: ['Type'] },
    then: { properties: { Properties: convert(properties as unknown as Part) } },
  }));
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A CloudFormation template with the resource types of cfn-kubernetes',
    definitions: { intrinsic: INTRINSIC },
    properties: { Resources: { additionalProperties: { allOf: perType } } },
  };
}

/** A JSON Schema's pattern takes no flags. */
function caseless(words: string): string {
  return `^(${words.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)})$`;
}

export function writeJsonSchemas(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'template.json'), JSON.stringify(templateSchema('exact')));
  writeFileSync(join(folder, 'editor.json'), JSON.stringify(templateSchema('editor')));
  copyFileSync(join(PROJECT_ROOT, 'cli/cfn_lint_rule.py'), join(folder, 'cfn_lint_rule.py'));
}
