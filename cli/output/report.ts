import { structuredPatch } from 'diff';
import { groupBy } from '../../core/basics/group-by';
import type { Template } from '../../core/cloudformation/template/template';
import type { Drift } from '../../core/engine/session/driver';
import { type Address, displayName } from '../../core/objects/identity';
import type { PlannedAction } from '../../core/plan/plan';
import { EXIT } from '../options';
import { flagsFor } from '../template/unknowns';
import type { FieldChange } from './fields';
import { colours, print, printable } from './terminal';

/** One line of a plan or of a drift report. Without an object it is about the whole resource. */
export interface Row {
  readonly resource: string;
  /** The path of the CDK construct that made the resource. */
  readonly construct?: string;
  readonly action: PlannedAction | Drift['state'];
  readonly object?: Address;
  /** The name of the Helm release that the object belongs to. */
  readonly release?: string;
  readonly why?: string;
  readonly unknown?: readonly string[];
  readonly fields?: readonly FieldChange[];
  readonly dataLoss?: string;
}

const { bold, cyan, dim, green, magenta, red, yellow } = colours;

const STYLES: Readonly<Record<Row['action'], readonly [sign: string, paint: (text: string) => string]>> = {
  create: ['+', green],
  update: ['~', yellow],
  replace: ['±', magenta],
  delete: ['-', red],
  keep: ['>', cyan],
  differs: ['~', yellow],
  replaced: ['±', magenta],
  missing: ['-', red],
  unknown: ['?', cyan],
  fail: ['!', red],
  unchanged: ['=', dim],
};

const MAX_LINE_EDITS = 2000;

export function exitCodeOf(rows: readonly Row[]): number {
  if (rows.some(({ action }) => action === 'fail')) return EXIT.error;
  return rows.every(({ action }) => action === 'unchanged') ? EXIT.fine : EXIT.found;
}

export function totalsOf(rows: readonly Row[]): Record<string, number> {
  const byAction = groupBy(rows, ({ action }) => action as string);
  return Object.fromEntries(
    Object.keys(STYLES).flatMap((a) => (byAction.has(a) ? [[a, byAction.get(a)!.length]] : [])),
  );
}

export function printPlan(rows: readonly Row[], template?: Template): void {
  printRows(rows);
  const totals = Object.entries(totalsOf(rows)).map(([action, amount]) => `${amount} ${action}`);
  print(`${exitCodeOf(rows) === EXIT.fine ? 'No changes' : 'Plan'}: ${totals.join(', ') || 'no objects'}.`);
  printMissingValues(rows, template);
  const warning = dataWarning(rows);
  if (warning.length > 0) print('', ...warning);
}

/** The lines that name each object whose data is deleted, if there is any. */
export function dataWarning(rows: readonly Row[]): string[] {
  const losses = rows.filter(({ dataLoss }) => dataLoss).map((row) => red(printable(`  ${describeLoss(row)}`)));
  return losses.length > 0 ? [bold(red('WARNING: THIS DELETES DATA')), ...losses] : [];
}

export function describeLoss({ object, dataLoss }: Row): string {
  return `${displayName(object as Address)}: ${dataLoss}`;
}

export function printRows(rows: readonly Row[]): void {
  for (const [resource, own] of groupBy(rows, (row) => row.resource))
    print(bold(printable(own[0]!.construct ?? resource)), ...own.flatMap(linesOf), '');
}

export function printMissingValues(rows: readonly Row[], template?: Template): void {
  const names = [...new Set(rows.flatMap(({ unknown = [] }) => unknown))];
  if (names.length > 0) print(`To settle what is unknown, add ${flagsFor(names, template)}`);
}

function linesOf({ action, object, release, why, unknown, fields = [], dataLoss }: Row): string[] {
  const [sign, paint] = STYLES[action];
  const notes = [why, unknown && `needs ${unknown.join(', ')}`].filter(Boolean).join('; ');
  const head = paint(printable(`  ${sign} ${action.padEnd(9)} ${object ? displayName(object) : 'the whole resource'}`));
  return [
    `${head}${notes && printable(` (${notes})`)}${dataLoss ? bold(red(' DELETES DATA')) : ''}`,
    ...fields.flatMap(fieldLines).map((line) => `      ${line}`),
  ].map((line) => (release ? `  ${line}` : line));
}

function fieldLines({ path, before, after }: FieldChange): string[] {
  const paint = (line: string): string => (line[0] === '-' ? red : line[0] === '+' ? green : dim)(printable(line));
  const isText = typeof before === 'string' && typeof after === 'string' && `${before}${after}`.includes('\n');
  const options = { context: 2, maxEditLength: MAX_LINE_EDITS };
  const hunks = isText ? structuredPatch('', '', before, after, '', '', options)?.hunks : undefined;
  if (hunks?.length) {
    const lines = hunks.flatMap(({ oldStart, lines }) => [`@ line ${oldStart}`, ...lines.filter((l) => l[0] !== '\\')]);
    return [printable(`  ${path}:`), ...lines.map((line) => `    ${paint(line)}`)];
  }
  return [
    ...(before === undefined ? [] : [paint(`- ${path}: ${JSON.stringify(before)}`)]),
    ...(after === undefined ? [] : [paint(`+ ${path}: ${JSON.stringify(after)}`)]),
  ];
}
