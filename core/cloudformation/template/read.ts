import { readFileSync } from 'node:fs';
import type { GenericSchema, InferOutput } from 'valibot';
import { Failure, messageOf } from '../../contract/failure';
import { AWS_LIMITS } from '../../contract/limits';
import { InvalidProperties, isMapping, parse } from '../../contract/schema';
import { decodeText } from '../../yaml/decode-text';
import type { EvaluatorOptions } from './evaluate';
import { Expansion } from './language-extensions';
import { parseSyntax } from './syntax';
import {
  InvalidTemplate,
  type Location,
  problemAt,
  settingsSchema,
  type TemplatePath,
  templateSchema,
  type TemplateSource,
} from './template';
import { toValues } from './values';

export function readTemplate(file: string, given?: EvaluatorOptions): TemplateSource {
  return parseTemplate(decodeText(readBytes(file), file), file, given);
}

function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new Failure(`${file} cannot be read: ${messageOf(error)}`);
  }
}

/**
 * Reads YAML or JSON and checks its shape. What its functions refer to is checked by `checkTemplate`.
 * `given` is for the transform: a loop may run over a parameter.
 */
export function parseTemplate(written: string, file = 'template', given: EvaluatorOptions = {}): TemplateSource {
  checkTemplateSize(written, file);
  const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const syntax = parseSyntax(text, file);
  const data = toValues(syntax);
  const plain = { file, text, missing: [], locate: syntax.locate, writtenPath: (path: TemplatePath) => path };
  if (!isMapping(data) || data.Transform === undefined) {
    return { ...plain, template: checked(templateSchema, data, plain) };
  }

  const settings = { ...checked(settingsSchema, data, plain), Conditions: {}, Resources: {}, Outputs: {} };
  const expansion = new Expansion(data, { ...plain, template: settings }, given);
  const writtenPath = (path: TemplatePath): TemplatePath => expansion.writtenPath(path);
  const locate = (path: TemplatePath): Location => syntax.locate(writtenPath(path));
  const template = checked(templateSchema, expansion.data, { locate });
  return { file, text, template, missing: [...expansion.missing], locate, writtenPath };
}

/** The template as its transform leaves it for one deployment. */
export function transformedFor(source: TemplateSource, given: EvaluatorOptions): TemplateSource {
  return source.template.Transform ? parseTemplate(source.text, source.file, given) : source;
}

function checked<T extends GenericSchema>(
  schema: T,
  data: unknown,
  source: Pick<TemplateSource, 'locate'>,
): InferOutput<T> {
  try {
    return parse(schema, data);
  } catch (error) {
    if (!(error instanceof InvalidProperties)) throw error;
    throw new InvalidTemplate(error.problems.map(({ path, message }) => problemAt(source, path, message)));
  }
}

export function checkTemplateSize(text: string, subject: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes <= AWS_LIMITS.templateBytes) return;
  throw new Failure(`${subject} is ${bytes} bytes, and CloudFormation accepts at most ${AWS_LIMITS.templateBytes}`, {
    remedy: 'Give the largest manifests an https:// or s3:// source, or split the stack.',
  });
}
