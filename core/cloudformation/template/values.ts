import { isAlias, isMap, isScalar, type ParsedNode, type Scalar } from 'yaml';
import { LIMITS } from '../../contract/limits';
import { functionOfTag, type Syntax, type SyntaxPair } from './syntax';
import { invalidAt, type TemplatePath } from './template';

const STANDARD_TAG = 'tag:yaml.org,2002:';
const SUPPORTED_TAG = /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$)/;

export const NULL_REFUSED = "is null, which CloudFormation refuses. Remove it, or write '', [] or {}";

/**
 * The tree's data as CloudFormation reads it: YAML 1.1 without aliases, merge keys, dates or nulls. Only a null that
 * packaging may replace is let through, for `checkTemplate` to refuse if it is still there.
 */
export function toValues(syntax: Syntax): unknown {
  function convert(node: ParsedNode | null, path: TemplatePath): unknown {
    if (path.length > LIMITS.nestingDepth) {
      throw invalidAt(syntax, path.slice(0, 4), `is nested more than ${LIMITS.nestingDepth} levels deep`);
    }
    if (node?.tag && !SUPPORTED_TAG.test(node.tag)) {
      throw invalidAt(
        syntax,
        path,
        `has the tag ${node.tag.replace(STANDARD_TAG, '!!')}, which CloudFormation refuses`,
      );
    }
    const name = functionOfTag(node);
    if (name) return { [name]: isScalar(node) ? node.source : untagged(node, [...path, name]) };
    const value = untagged(node, path);
    if (value !== null || isInsideContent(path)) return value;
    throw invalidAt(syntax, path, NULL_REFUSED);
  }

  function untagged(node: ParsedNode | null, path: TemplatePath): unknown {
    if (node === null) return null;
    if (isAlias(node))
      throw invalidAt(syntax, path, 'is a YAML alias, which CloudFormation refuses. Write the value out');
    if (isScalar(node)) return typed(node);
    if (isMap(node)) return toMapping(node.items as SyntaxPair[], path);
    return node.items.map((item, index) => convert(item as ParsedNode, [...path, index]));
  }

  function toMapping(entries: SyntaxPair[], path: TemplatePath): unknown {
    const mapping = new Map<string, unknown>();
    for (const { key, value } of entries) {
      if (!isScalar(key) || functionOfTag(key)) {
        throw invalidAt(syntax, path, 'has a key that is not text. Put quotes around a value that starts with "{{"');
      }
      const here = [...path, key.source];
      if (key.source === '<<' && key.type === 'PLAIN') {
        throw invalidAt(syntax, here, 'is a YAML merge key, which CloudFormation refuses. Write the keys out');
      }
      if (mapping.has(key.source)) throw invalidAt(syntax, here, 'is written twice');
      mapping.set(key.source, convert(value, here));
    }
    return Object.fromEntries(mapping);
  }

  return convert(syntax.root, []);
}

function isInsideContent(path: TemplatePath): boolean {
  return path[0] === 'Resources' && path.slice(3, -1).some((step) => step === 'Values' || step === 'content');
}

function typed({ source, type, tag }: Scalar.Parsed): unknown {
  const isText = tag ? tag === `${STANDARD_TAG}str` || tag === '!' : type !== 'PLAIN';
  return isText ? source : templateScalar(source);
}

/** What unquoted text means. Digits that a number could not hold exactly stay text. */
export function templateScalar(text: string): string | number | boolean | null {
  if (/^(~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(true|True|TRUE|yes|Yes|YES|on|On|ON)$/.test(text)) return true;
  if (/^(false|False|FALSE|no|No|NO|off|Off|OFF)$/.test(text)) return false;

  const [, sign, digits] = /^([-+]?)(0|[1-9][\d_]*|0[0-7_]+|0x[\da-fA-F_]+|0b[01_]+)$/.exec(text) ?? [];
  if (digits) {
    const magnitude = Number(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o'));
    if (!Number.isSafeInteger(magnitude)) return text;
    return sign === '-' ? 0 - magnitude : magnitude;
  }
  const isFloat = /^[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?$/.test(text);
  return isFloat && Number.isFinite(Number(text)) ? Number(text) : text;
}
