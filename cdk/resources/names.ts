import { Token } from 'aws-cdk-lib';
import { Failure } from '../../core/contract/failure';

const LABEL = { pattern: /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, length: 63, extra: '"-"' };
const SUBDOMAIN = { pattern: /^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/, length: 253, extra: '"-" or "."' };

const RULES: Record<string, typeof LABEL> = {
  Namespace: LABEL,
  Service: LABEL,
  StatefulSet: LABEL,
  Job: { ...SUBDOMAIN, length: 63 },
  CronJob: { ...SUBDOMAIN, length: 52 },
  HelmRelease: { ...SUBDOMAIN, length: 53 },
};

export function checkName(kind: string, name: string): void {
  const { pattern, length, extra } = RULES[kind] ?? SUBDOMAIN;
  if (Token.isUnresolved(name) || name.includes('{{') || (name.length <= length && pattern.test(name))) return;
  throw new Failure(`'${name}' is not a valid name for a ${kind}`, {
    remedy: `Use at most ${length} lower-case letters, digits and ${extra}, with a letter or digit at each end.`,
  });
}
