import type { Construct } from 'constructs';
import type { Mapping } from '../../core/contract/schema';
import type { CronJobSpec, JobSpec, Patch } from '../api';
import { kubernetesFields } from '../core/kubernetes-shapes';
import { divide, type Fields, without } from '../core/shapes';
import { invalid } from '../errors';
import { appliesWholeObject } from '../objects';
import { POD_TEMPLATE_PROPS, podTemplate, type PodTemplateProps, requireContainers, unlessEmpty } from './pod-template';
import { fieldsOf, K8sObject, type TypedOptions } from './typed';

/** The Job's own fields and its pod's, side by side. */
export interface JobProps extends Omit<PodTemplateProps, 'activeDeadlineSeconds'>, Omit<JobSpec, 'template'> {
  /** @default 'Never' */
  readonly restartPolicy?: string;
}

export interface K8sJobProps extends TypedOptions<Patch<JobSpec>>, JobProps {
  /**
   * Succeed only once the Job has, so that what depends on it comes after.
   * @default - true, unless the Job is suspended
   */
  readonly wait?: boolean;
  /**
   * Kubernetes cannot change a Job's pods, so a change runs the Job anew.
   * @default true
   */
  readonly recreate?: boolean;
}

export interface K8sCronJobProps
  extends TypedOptions<Patch<CronJobSpec>>, Omit<JobProps, 'suspend'>, Omit<CronJobSpec, 'jobTemplate' | 'schedule'> {
  /**
   * In cron's format, such as `'0 3 * * *'`.
   * @default - none, which only a patch may have
   */
  readonly schedule?: string;
}

const JOB: Fields = without(kubernetesFields<JobSpec>('batch/v1/Job', 'spec'), 'template');
const CRON_JOB: Fields = without(kubernetesFields<CronJobSpec>('batch/v1/CronJob', 'spec'), 'jobTemplate');

/** A Job. Name it in a workload's `dependsOn` to run a migration before the workload rolls. */
export class K8sJob extends K8sObject {
  declare readonly kind: 'Job';

  constructor(scope: Construct, id: string, props: K8sJobProps) {
    const isOwn = appliesWholeObject(props);
    const suspend = props.customConfig?.suspend ?? props.spec?.suspend ?? props.suspend;
    const { wait = (isOwn && suspend !== true) || undefined, recreate = isOwn || undefined } = props;
    super(scope, id, 'Job', { ...props, wait, recreate }, { ...POD_TEMPLATE_PROPS, ...JOB });
    this._define(jobSpec(this, props, fieldsOf(props)) ?? {});
    requireContainers(this, 'spec', 'template');
  }
}

/** A CronJob. A name, a schedule and an image are enough. */
export class K8sCronJob extends K8sObject {
  declare readonly kind: 'CronJob';

  constructor(scope: Construct, id: string, props: K8sCronJobProps) {
    super(scope, id, 'CronJob', props, { ...POD_TEMPLATE_PROPS, ...JOB, ...CRON_JOB });
    const [own, job] = divide(fieldsOf(props), CRON_JOB);
    this._define({ ...own, jobTemplate: unlessEmpty({ spec: jobSpec(this, props, job) }) });
    requireContainers(this, 'spec', 'jobTemplate', 'spec', 'template');
    if (this._isWhole && !(this._object.spec as CronJobSpec).schedule) {
      throw invalid(this, 'the CronJob has no schedule', "Set schedule, such as '0 3 * * *'.");
    }
  }
}

/** The pods get no `app` label: a Service of the same name would send them traffic. */
function jobSpec(owner: K8sObject, { name, labels }: TypedOptions<unknown>, fields: object): Mapping | undefined {
  const [own, pod] = divide(fields, JOB);
  const { restartPolicy = owner._isWhole ? 'Never' : undefined } = pod as PodTemplateProps;
  return unlessEmpty({ ...own, template: podTemplate(owner, name, labels, { ...pod, restartPolicy }) });
}
