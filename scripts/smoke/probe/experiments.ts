import { join } from 'node:path';
import type { Stack } from '@aws-sdk/client-cloudformation';
import { readTemplate } from '../../../core/cloudformation/template/read';
import { field } from '../../../core/objects/object';
import { PROJECT_ROOT } from '../../tools/tools';
import type { Ending, UpdateSettings } from '../aws-stack';
import { filling, inlineFunction, mayWrite, policy, recorded, type Resources } from './template';

/** What the recorder noted of one event. */
export interface Request {
  readonly RequestType: string;
  readonly LogicalResourceId: string;
  readonly PhysicalResourceId?: string;
  readonly Id?: string;
  readonly Values?: Record<string, unknown>;
  readonly stack: Pick<Stack, 'StackStatus' | 'DisableRollback' | 'DeploymentConfig'>;
  readonly secondsDenied?: number;
}

export interface Result extends Ending {
  readonly requests: readonly Request[];
}

export interface Lab {
  readonly bucket: string;
  update(changes: Resources, settings?: UpdateSettings): Promise<Result>;
  rollBack(): Promise<Result>;
}

export interface Experiment {
  /** Each question, with the answer that the stand-ins give. */
  readonly assumed: Readonly<Record<string, string>>;
  /** The answers, in the same order. */
  observe(lab: Lab): Promise<string[]>;
}

const yesOrNo = (value: unknown): string => (value ? 'yes' : 'no');
const toSubject = (requests: readonly Request[]): Request[] =>
  requests.filter((one) => one.LogicalResourceId === 'Subject');

/** `Subject` answers with the id `new`, and then another resource fails. */
const FAILING_REPLACEMENT = {
  Subject: recorded({ Id: 'new' }),
  Breaker: recorded({ Fail: true }, { DependsOn: 'Subject' }),
};

/** Each request with its physical id, whose properties it carried, and the stack's status at the time. */
function story(requests: readonly Request[]): string {
  const tell = ({ RequestType, PhysicalResourceId, Id, stack }: Request): string =>
    `${RequestType} ${PhysicalResourceId} with ${Id} properties in ${stack.StackStatus}`;
  return toSubject(requests).map(tell).join(', then ') || 'none';
}

function fateOfSubject({ events }: Result): string {
  const last = events.findLast(
    (one) => one.LogicalResourceId === 'Subject' && /^UPDATE_/.test(one.ResourceStatus ?? ''),
  );
  return last?.ResourceStatus === 'UPDATE_COMPLETE' ? 'accepted' : 'refused';
}

function rollbackSettings({ requests }: Result): string {
  const { DisableRollback, DeploymentConfig: config } = requests[0]?.stack ?? {};
  if (requests.length === 0) return 'no event';
  if (config?.Mode === 'EXPRESS') return config.DisableRollback === false ? 'express, rollback on' : 'express';
  return DisableRollback || config?.DisableRollback ? 'rollback off' : 'rollback on';
}

/** As YAML has it, and as the stand-in delivers it. */
const VALUES = Object.entries({
  '1.0': '"1"',
  '1.10': '"1.1"',
  '0644': '"420"',
  '08': '"08"',
  "''": '""',
  '[]': '[]',
  '{}': '{}',
  "{A: !Ref 'AWS::NoValue'}": '{}',
});

const values: Experiment = {
  assumed: Object.fromEntries(VALUES.map(([written, arrives]) => [`How ${written} arrives`, arrives])),
  async observe(lab) {
    const written = `{${VALUES.map(([yaml], at) => `V${at}: ${yaml}`).join(', ')}}`;
    const { requests } = await lab.update({
      Scalars: JSON.stringify(recorded({ Values: '?' })).replace('"?"', ` ${written}`),
    });
    const arrived = requests.find((one) => one.LogicalResourceId === 'Scalars');
    return VALUES.map((_, at) => (arrived ? (JSON.stringify(arrived.Values?.[`V${at}`]) ?? 'left out') : 'no event'));
  },
};

const reason: Experiment = {
  assumed: { 'A Reason on SUCCESS is shown': 'no' },
  async observe(lab) {
    const Reason = 'This reason came with SUCCESS.';
    const { events } = await lab.update({ Remark: recorded({ Reason }) });
    return [yesOrNo(events.some((one) => one.ResourceStatusReason?.includes(Reason)))];
  },
};

const newPolicy: Experiment = {
  assumed: { 'A new policy holds for a warm function': 'within 60 s' },
  async observe(lab) {
    const Properties = {
      RoleName: { Ref: 'Role' },
      PolicyName: 'late',
      PolicyDocument: policy(mayWrite(lab.bucket, 'late')),
    };
    const { requests } = await lab.update({
      Policy: { Type: 'AWS::IAM::RolePolicy', Properties },
      Writer: recorded({ WriteTo: 'late' }, { DependsOn: 'Policy' }),
    });
    const seconds = requests.find((one) => one.secondsDenied !== undefined)?.secondsDenied;
    if (seconds === undefined) return ['no event'];
    console.log(`The new policy was denied for ${seconds} s.`);
    return [seconds <= 60 ? 'within 60 s' : `not before ${seconds} s`];
  },
};

const inlineCode: Experiment = {
  assumed: { "The larger bundle's inline code is accepted": 'yes' },
  async observe(lab) {
    const { Resources } = readTemplate(join(PROJECT_ROOT, 'dist/templates/gke.yaml')).template;
    const { status } = await lab.update({
      Large: inlineFunction(field(Resources, 'Provider', 'Properties', 'Code', 'ZipFile')),
    });
    return [yesOrNo(status === 'UPDATE_COMPLETE')];
  },
};

const KILOBYTES = [250, 900, 1040, 1100];

const largestEvent: Experiment = {
  assumed: { [`The largest event delivered, of ${KILOBYTES.join(', ')} KB`]: '1040 KB' },
  async observe(lab) {
    let largest = 'none';
    for (const size of KILOBYTES) {
      // Retained, as its Delete could not be delivered either.
      const { status } = await lab.update({
        [`Size${size}`]: recorded(filling(1000 * size), { DeletionPolicy: 'Retain' }),
      });
      if (status !== 'UPDATE_COMPLETE') break;
      largest = `${size} KB`;
    }
    return [largest];
  },
};

const DELETE_ONLY =
  'Update old with new properties in UPDATE_IN_PROGRESS, then ' +
  'Delete new with new properties in UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS';

const rollbackOn: Experiment = {
  assumed: { 'The events of a replacement that rolls back': DELETE_ONLY },
  observe: async (lab) => [story((await lab.update(FAILING_REPLACEMENT)).requests)],
};

const rollbackOff: Experiment = {
  assumed: {
    'With rollback off, the stack is described as': 'rollback off',
    'With rollback off, a new physical id is': 'accepted',
    'Its events, when it is then rolled back by hand': DELETE_ONLY,
    'In the next ordinary update, the stack is described as': 'rollback on',
  },
  async observe(lab) {
    const failed = await lab.update(FAILING_REPLACEMENT, { DisableRollback: true });
    const undone = await lab.rollBack();
    const next = await lab.update({ Next: recorded() });
    const events = story([...failed.requests, ...undone.requests]);
    return [rollbackSettings(failed), fateOfSubject(failed), events, rollbackSettings(next)];
  },
};

const express: Experiment = {
  assumed: {
    'In express mode, the stack is described as': 'express',
    'In express mode, a new physical id is': 'accepted',
  },
  async observe(lab) {
    const result = await lab.update({ Subject: recorded({ Id: 'new' }) }, { DeploymentConfig: { Mode: 'EXPRESS' } });
    return [rollbackSettings(result), fateOfSubject(result)];
  },
};

/** Those that may leave the stack unable to update come last. */
export const EXPERIMENTS = [values, reason, newPolicy, inlineCode, largestEvent, rollbackOn, rollbackOff, express];
