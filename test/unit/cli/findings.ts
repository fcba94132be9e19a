import { useOfflineProjects } from '../../support/cli';

export const project = useOfflineProjects();

/** Each line that ends in "# SEVERITY: TEXT" must get that finding, and no other line any. */
export async function expectFindings(template: string, files: Record<string, string> = {}, ...flags: string[]) {
  const app = project();
  for (const [path, text] of Object.entries({ ...files, [app.file]: template })) app.write(path, text);
  const expected = template.split('\n').flatMap((text, at) => {
    const [, severity, message] = /# (error|warning|note): (.*)/.exec(text) ?? [];
    return severity ? [{ file: app.file, line: at + 1, severity, message: expect.stringContaining(message) }] : [];
  });
  const { code, findings } = await app.json('validate', ...flags);
  expect(findings.map(({ column, ...finding }) => finding)).toEqual(expected);
  const failing = flags.includes('--strict') ? ['error', 'warning'] : ['error'];
  expect(code).toBe(expected.some(({ severity }) => failing.includes(severity)) ? 1 : 0);
  return app;
}
