import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';

const TIMEOUT_MS = 120_000;

export interface CueProblem {
  /** As CUE writes it, such as `spec.ports.0.port`. Empty when the problem is not about one field. */
  readonly field: string;
  readonly message: string;
}

export interface CueViolation extends CueProblem {
  /** The position of the object in the list that was checked. */
  readonly index: number;
}

/** Evaluates a CUE file or package, unified with `data`, and returns the value of `expression`. */
export function exportCue(path: string, expression: string, data: object): unknown {
  const { output, problems } = run(path, ['export', '--out=json', `--expression=${expression}`], [data]);
  if (problems.length === 0) return JSON.parse(output);
  throw new Failure(`${path}: ${problems.map(describeProblem).join('; ')}`);
}

/** Unifies each object with a CUE file or package, or with one `definition` in it, as `cue vet -c` does. */
export function vetWithCue(path: string, objects: readonly object[], definition?: string): CueViolation[] {
  const command = ['vet', '--concrete', '--all-errors', ...(definition ? [`--schema=${definition}`] : [])];
  // cue stops at the first document that fails and does not say which, so a failing batch is halved.
  const vet = (start: number, end: number): CueViolation[] => {
    const { problems } = run(path, command, objects.slice(start, end));
    if (problems.length === 0 || end - start === 1) return problems.map((problem) => ({ ...problem, index: start }));
    const middle = Math.floor((start + end) / 2);
    return [...vet(start, middle), ...vet(middle, end)];
  };
  return objects.length > 0 ? vet(0, objects.length) : [];
}

export function describeProblem({ field, message }: CueProblem): string {
  return field ? `${field}: ${message}` : message;
}

function run(
  path: string,
  command: string[],
  documents: readonly object[],
): { output: string; problems: CueProblem[] } {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Failure(`${resolve(path)} does not exist`, { remedy: 'Give a .cue file or a folder of them.' });
  // cue finds its module from the working folder.
  const [cwd, target] = stats.isDirectory() ? [path, '.'] : [dirname(path), `./${basename(path)}`];
  const binary = process.env.CUE_BINARY || 'cue';
  const { error, status, stdout, stderr } = spawnSync(
    basename(binary) === binary ? binary : resolve(binary),
    [...command, target, 'jsonl:', '-'],
    {
      cwd,
      env: process.env,
      input: documents.map((document) => `${JSON.stringify(document)}\n`).join(''),
      encoding: 'utf8',
      maxBuffer: 4 * LIMITS.manifestBytes,
      timeout: TIMEOUT_MS,
    },
  );
  // If cue exited with a status, any error only says that cue did not read all of its input.
  if (status === null) {
    throw new Failure(`${path} needs the cue command, which did not run to its end (${error?.message ?? 'killed'})`, {
      remedy: 'Install it from https://cuelang.org and put it on PATH, or set CUE_BINARY.',
    });
  }
  return { output: stdout, problems: status === 0 ? [] : parseProblems(stderr) };
}

/** Each problem is one line, followed by indented source positions. */
function parseProblems(stderr: string): CueProblem[] {
  const problems = stderr
    .trim()
    .split(/\n(?=\S)/)
    .filter((block) => !/errors in empty disjunction:$/.test(block))
    .map((block) => {
      const [line = '', ...positions] = block.split('\n').map((part) => part.trim());
      const [, field = '', message = line] = /^((?:"(?:[^"\\]|\\.)*"|[^\s:"])+): (.*)$/.exec(line) ?? [];
      const source = positions.find((position) => position.includes('.cue:'))?.replace(/^\.\//, '');
      return { field, message: message.replace(/:$/, '') + (source ? ` (${source})` : '') };
    });
  return problems.length > 0 ? problems : [{ field: '', message: stderr.trim() }];
}
