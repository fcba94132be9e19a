import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Secrets } from '../../../cli/secrets';
import { Deadline } from '../../../core/net/deadline';

const folder = mkdtempSync(join(tmpdir(), 'secrets-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(bytes: Buffer) {
  const file = join(folder, 'password');
  writeFileSync(file, bytes);
  return new Secrets({ secret: [`P=${file}`] }).read('P', { SecretId: 'unused' }, Deadline.after(1000));
}

test.each([
  ['UTF-8', Buffer.from('pä ss\r\n')],
  ['UTF-8 with a byte order mark', Buffer.from('\uFEFFpä ss\r\n')],
  ['UTF-16', Buffer.from('\uFEFFpä ss\r\n', 'utf16le')],
])('a file in %s gives its exact text', async (_, bytes) => {
  expect(await read(bytes)).toBe('pä ss\r\n');
});

test('a file that is no text is refused without its name', async () => {
  await expect(read(Buffer.from('päss', 'latin1'))).rejects.toThrow(/^The file of --secret P is not UTF-8 text/);
});
