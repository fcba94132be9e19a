import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { mapChildren, type Path } from '../../core/basics/tree';
import { Evaluator, type Lookup, type Suppositions } from '../../core/cloudformation/template/evaluate';
import { PSEUDO_PARAMETERS, splitAttribute } from '../../core/cloudformation/template/intrinsics';
import { type ParameterValues, parseAssignments, suggest } from '../../core/cloudformation/template/parameters';
import { readTemplate } from '../../core/cloudformation/template/read';
import { own, type TemplateSource } from '../../core/cloudformation/template/template';
import { Failure } from '../../core/contract/failure';
import type { Mapping } from '../../core/contract/schema';
import { stackName } from '../../core/engine/claims/request';
import { field } from '../../core/objects/object';
import { type LocalSource, localSources } from '../../core/packaging/local-sources';
import { withNotes } from '../../core/packaging/notes';
import { expandProviders, PROVIDER_TYPE } from '../../core/packaging/provider';
import type { Options } from '../options';
import { assetsOf, stackIn, synthesizedStack } from './assembly';
import { isEngineType } from './resource-types';
import { sink } from './sink';

/** A template as it would be deployed, with all that the command line says about it. */
export class Input {
  /** The template as it is written in the file. */
  readonly written: TemplateSource;
  /** The template as CloudFormation would receive it, without the provider's code. */
  readonly uploaded: TemplateSource;
  /** The uploaded template with the CDK's assets inlined, so that the command needs no bucket. */
  readonly source: TemplateSource;
  /** Whether the file has a provider or names local files, so that it cannot be uploaded as it is. */
  readonly needsPackaging: boolean;
  /** The stack's name, or its id if that was given. */
  readonly stack: string;
  readonly parameters: ParameterValues;
  readonly values: ParameterValues;

  constructor(
    private readonly location: string,
    private readonly options: Options,
    recorded: ParameterValues = {},
  ) {
    const file = templateFile(location, options);
    this.stack = stackNameFor(location, options);
    this.parameters = { ...recorded, ...parseAssignments(options.parameter ?? []) };
    this.values = parseAssignments(options.value ?? []);
    const given = { parameters: this.parameters, lookup: this.lookup };
    this.written = readTemplate(file, given);
    // Here, so that no command can have a NoEcho value that the sink does not know.
    this.hiddenValues().forEach((value) => sink.add(value));
    sink.allow([this.stack, this.written.template.Resources, Object.keys(this.written.template.Parameters)]);
    const inlined = localSources(this.written);
    const hasProvider = Object.values(this.written.template.Resources).some(({ Type }) => Type === PROVIDER_TYPE);
    this.needsPackaging = hasProvider || inlined.length > 0;
    this.uploaded = withLocalSources(expandProviders(withNotes(this.written, given)), inlined);
    this.source = withAssets(this.uploaded);
    const known = { ...this.source.template.Resources, ...Object.fromEntries(PSEUDO_PARAMETERS.map((n) => [n, 0])) };
    const stray = Object.keys(this.values).find(
      (name) => !/^(import|output|ssm|azs):/.test(name) && !Object.hasOwn(known, splitAttribute(name)[0]),
    );
    if (stray !== undefined) throw new Failure(`--value ${stray} names nothing in ${file}${suggest(stray, known)}`);
  }

  readonly lookup: Lookup = (name) =>
    own(this.values, name) ?? (name === 'AWS::StackName' ? stackName(this.stack) : undefined);

  /** With a stack's values for parameters that were not given. The file is read again, as a loop may run over one. */
  withRecorded(recorded: ParameterValues): Input {
    return Object.keys(recorded).length === 0 ? this : new Input(this.location, this.options, recorded);
  }

  /** The values of the `NoEcho` parameters. */
  hiddenValues(): string[] {
    const hidden = Object.entries(this.written.template.Parameters).filter(([, { NoEcho }]) => NoEcho);
    return hidden.flatMap(([name, { Default }]) => own(this.parameters, name) ?? Default ?? []);
  }

  /** `first` is asked before the command line's values. */
  evaluator(first?: Lookup, source = this.source): Evaluator {
    const lookup: Lookup = (name) => first?.(name) ?? this.lookup(name);
    return new Evaluator(source, { parameters: this.parameters, lookup });
  }

  /** With other values for some parameters. */
  supposing(supposed: Suppositions): Evaluator {
    return new Evaluator(this.source, { parameters: this.parameters, lookup: this.lookup, supposed });
  }
}

/** The stack that a command means: by flag, else by the name that the CDK gave it, else by the file's name. */
export function stackNameFor(location: string | undefined, options: Options): string {
  if (options.stackName !== undefined) {
    if (/^[A-Za-z][A-Za-z0-9-]{0,127}$/.test(stackName(options.stackName))) return options.stackName;
    throw new Failure('--stack-name must be a letter and up to 127 more letters, digits and "-".');
  }
  if (location === undefined) throw new Failure('Give a template or --stack-name.');
  const file = templateFile(location, options);
  const stem = basename(file).replace(/(\.template)?\.(ya?ml|json)$/i, '');
  return synthesizedStack(file)?.name ?? stem.replace(/[^A-Za-z0-9]+/g, '-').replace(/^(?![A-Za-z])/, 'stack-');
}

export function templateFile(location: string, options: Options): string {
  const stats = statSync(location, { throwIfNoEntry: false });
  if (!stats) throw new Failure(`${location} does not exist.`);
  return stats.isDirectory() ? stackIn(location, options.stackName && stackName(options.stackName)).file : location;
}

function withLocalSources(source: TemplateSource, inlined: readonly LocalSource[]): TemplateSource {
  const Resources = structuredClone(source.template.Resources);
  for (const { path, text } of inlined) {
    (field(Resources, ...path.slice(1, -1)) as Mapping)[path.at(-1) as string] = text;
  }
  return { ...source, template: { ...source.template, Resources } };
}

function withAssets(source: TemplateSource): TemplateSource {
  const Resources = structuredClone(source.template.Resources);
  const assets = [...assetsOf(source.file)];
  const path: Path = [];
  const inline = (value: unknown, key: string | number): unknown => {
    if (key !== 'source' && key !== 'Chart') return path.length < 3 ? mapChildren(value, path, inline) : value;
    const [, file] = assets.find(([objectKey]) => JSON.stringify(value).includes(objectKey)) ?? [];
    return file ? `data:application/gzip;base64,${readFileSync(file, 'base64')}` : value;
  };
  for (const resource of Object.values(Resources).filter(({ Type }) => isEngineType(Type) && assets.length > 0)) {
    resource.Properties = mapChildren(resource.Properties, path, inline) as Mapping;
  }
  return { ...source, template: { ...source.template, Resources } };
}
