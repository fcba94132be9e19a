import { Report } from '../../../../../core/engine/session/report';

const unready = (name) => ({ address: { apiVersion: 'batch/v1', kind: 'Job', name }, message: 'it failed' });
const logging = (lines) => ({ pods: [], warnings: [], logs: [{ pod: 'p', container: 'c', previous: false, lines }] });

test('long logs share one log event, and each keeps its end', () => {
  const report = new Report();
  const lines = Array.from({ length: 200 }, (_, index) => `${index} ${'"é'.repeat(8000)}`);
  for (let index = 0; index < 12; index++) report.add(unready(`job-${index}`), logging(lines));
  const shown = report.lines((text) => text);
  expect(Buffer.byteLength(JSON.stringify(shown))).toBeLessThan(201_000);
  expect(shown.filter((line) => line.startsWith('Job '))).toHaveLength(12);
  expect(shown.filter((line) => line.startsWith('    199 '))).toHaveLength(12);
});

test('a secret is hidden before its line is cut', () => {
  const report = new Report();
  report.add({ ...unready('a'), message: `${'x'.repeat(988)}hunter2hunter2` });
  expect(report.lines((text) => text.replace('hunter2hunter2', '*')).join()).toMatch(/x\*$/);
});
