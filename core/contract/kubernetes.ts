import * as v from 'valibot';
import { commonProperties } from './common';
import { choice, fields, flag, list, listOr, mapping, mappingOr, text, withKeyOr } from './schema';
import { types } from './types';

export const KUBERNETES_RESOURCE_TYPE = 'Custom::Kubernetes';

const value = v.pipe(v.union([v.string(), v.number(), v.boolean()], 'must be text'), v.transform(String));

const values = listOr(
  value,
  v.pipe(
    value,
    v.transform((one) => [one]),
  ),
);

const conditionWait = fields({ condition: text });
const jsonPathWait = fields({ jsonPath: text, equals: v.optional(values), failsOn: v.optional(values) });

const waitFor = mappingOr(withKeyOr(['condition'], conditionWait, jsonPathWait), flag);

const entry = v.pipe(
  fields({
    name: text,
    content: v.optional(mappingOr(mapping, v.string('must be one object as a mapping, or YAML or JSON text'))),
    types: v.optional(types),
    source: v.optional(v.pipe(text, v.regex(/^(s3:\/\/|https:\/\/|data:)/, 'must be an s3://, https:// or data: URL'))),
    sha256: v.optional(v.pipe(text, v.regex(/^[0-9a-f]{64}$/i, 'must be 64 hexadecimal digits'), v.toLowerCase())),
    dependsOn: v.optional(values, []),
    mode: v.optional(choice(['Apply', 'CreateOnly', 'Patch', 'Read']), 'Apply'),
    waitFor: v.optional(waitFor),
    retain: v.optional(flag, false),
    recreate: v.optional(flag, false),
    ignore: v.optional(values, []),
  }),
  v.check((e) => (e.content === undefined) !== (e.source === undefined), 'needs either content or source'),
  v.check((e) => e.sha256 === undefined || e.source !== undefined, 'has sha256, which goes with source only'),
);

export const kubernetesProperties = fields({
  ...commonProperties,
  Objects: list(entry),
  RestartOnChange: v.optional(flag, false),
});

export type Entry = v.InferOutput<typeof entry>;
export type Mode = Entry['mode'];
export type WaitCondition = v.InferOutput<typeof waitFor>;
