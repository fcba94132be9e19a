export interface Arn {
  readonly partition: string;
  readonly service: string;
  readonly region: string;
  readonly account: string;
  readonly resource: string;
}

/** Undefined for a plain name. */
export function parseArn(text: string): Arn | undefined {
  const parts = /^arn:(?<partition>[^:]+):(?<service>[^:]+):(?<region>[^:]*):(?<account>[^:]*):(?<resource>.+)$/;
  return parts.exec(text)?.groups as Arn | undefined;
}
