import { forEachString } from '../../core/basics/tree';
import type { MaskingFacts } from '../output/masking';
import type { Input } from '../template/input';
import type { StackRecord } from './record';

export type NoEcho = MaskingFacts['noEcho'];

/**
 * Only `apply` records which values were NoEcho: CloudFormation does not tell a custom resource. Without that record a
 * text is safe if the template spells it out, or has no such parameter.
 */
export function noEchoOf(record: StackRecord | undefined, input: Input | undefined): NoEcho {
  const values = [...(record?.noEcho ?? []), ...(input?.hiddenValues() ?? [])].filter((value) => value !== '');
  const hasNone = input && !Object.values(input.source.template.Parameters).some(({ NoEcho }) => NoEcho);
  if (record?.noEcho || hasNone) return { values, mayBeIn: () => false };
  const written: string[] = [];
  forEachString(input?.written.template.Resources, (text) => written.push(text));
  return { values, mayBeIn: (text) => !written.some((one) => one.includes(text)) };
}
