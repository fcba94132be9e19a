import { readFileSync } from 'node:fs';
import { Failure, messageOf } from '../../contract/failure';
import { AWS_LIMITS } from '../../contract/limits';
import { InvalidProperties, parse } from '../../contract/schema';
import { parseSyntax } from './syntax';
import { InvalidTemplate, problemAt, type TemplateSource, templateSchema } from './template';
import { toValues } from './values';

export function readTemplate(file: string): TemplateSource {
  return parseTemplate(readText(file), file);
}

function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new Failure(`${file} cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
}

/** Reads YAML or JSON and checks its shape. What its functions refer to is checked by `checkTemplate`. */
export function parseTemplate(written: string, file = 'template'): TemplateSource {
  checkTemplateSize(written, file);
  const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const syntax = parseSyntax(text, file);
  try {
    return { file, text, template: parse(templateSchema, toValues(syntax)), locate: syntax.locate };
  } catch (error) {
    if (!(error instanceof InvalidProperties)) throw error;
    throw new InvalidTemplate(error.problems.map(({ path, message }) => problemAt(syntax, path, message)));
  }
}

/** For a template that is already data, such as one that the CDK synthesized. */
export function templateFrom(data: object, file?: string): TemplateSource {
  return parseTemplate(JSON.stringify(data), file);
}

export function checkTemplateSize(text: string, subject: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes <= AWS_LIMITS.templateBytes) return;
  throw new Failure(`${subject} is ${bytes} bytes, and CloudFormation accepts at most ${AWS_LIMITS.templateBytes}`, {
    remedy: 'Give the largest manifests an https:// or s3:// source, or split the stack.',
  });
}
