import { isMapping } from '../../contract/schema';
import { asCall } from './intrinsics';
import type { TemplatePath, TemplateSource } from './template';

/** A value as the template has it, and where. */
export interface WrittenValue {
  readonly path: TemplatePath;
  readonly value: unknown;
}

/** One property of each resource of some types, in every branch of every `Fn::If`. */
export function writtenProperty(
  source: TemplateSource,
  isWanted: (type: string) => boolean,
  key: string,
): WrittenValue[] {
  return writtenProperties(source, isWanted).flatMap((properties) => member(properties, key));
}

/** The `Properties` of each resource of some types, in every branch of every `Fn::If`. */
export function writtenProperties(source: TemplateSource, isWanted: (type: string) => boolean): WrittenValue[] {
  return Object.entries(source.template.Resources)
    .filter(([, { Type }]) => isWanted(Type))
    .flatMap(([id, { Properties }]) => branches({ path: ['Resources', id, 'Properties'], value: Properties }));
}

export function items({ path, value }: WrittenValue): WrittenValue[] {
  return Array.isArray(value) ? value.flatMap((item, index) => branches({ path: [...path, index], value: item })) : [];
}

export function member({ path, value }: WrittenValue, key: string): WrittenValue[] {
  return isMapping(value) ? branches({ path: [...path, key], value: value[key] }) : [];
}

/** What a value may turn out to be, through any `Fn::If`. */
export function branches({ path, value }: WrittenValue): WrittenValue[] {
  const call = asCall(value);
  if (call?.name !== 'Fn::If') return [{ path, value }];
  return items({ path: [...path, call.name], value: call.argument }).slice(1);
}
