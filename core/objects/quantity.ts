/** The number that a quantity such as `250m` or `1Gi` stands for, or NaN. */
export function amountOf(quantity = ''): number {
  const [, digits, prefix = '', binary] = /^(.*?\d\.?)(?:([kKMGTPE])(i)?|m)?$/.exec(quantity) ?? [];
  const power = prefix ? 'KMGTPE'.indexOf(prefix.toUpperCase()) + 1 : quantity.endsWith('m') ? -1 : 0;
  return Number(digits) * (binary ? 1024 : 1000) ** power;
}
