import { readiness } from '../../../../core/readiness';

/** `Ready`, `Synced=False`, or `Synced=False:its message`. */
const conditions = (...all: string[]) => ({
  conditions: all.map((one) => {
    const [, type, status = 'True', message] = /^([^=:]+)(?:=(\w+))?(?::(.*))?$/.exec(one)!;
    return { type, status, message };
  }),
});

function judge(name, status, { metadata, waitFor, version = 'v1', ...rest } = {}) {
  const [group, kind] = name.split('/');
  const object = {
    apiVersion: `${group}/${version}`,
    kind,
    metadata: { name: 'a', generation: 2, ...metadata },
    status,
    ...rest,
  };
  const { state, message } = readiness(object, waitFor);
  return `${state}: ${message}`;
}

const managed = { spec: { forProvider: { region: 'us-east-1' } } };
const annotated = (name) => ({ metadata: { annotations: { [name]: 'true' } } });
const written = (spec, status) => ({
  metadata: {
    managedFields: [
      { time: `2026-01-01T10:00:0${spec}Z`, fieldsV1: { 'f:spec': {} } },
      { time: `2026-01-01T10:00:0${status}Z`, fieldsV1: { 'f:status': {} }, subresource: 'status' },
    ],
  },
});
const health = (status, rest = {}) => ({ health: { status }, ...rest });
const automated = { spec: { syncPolicy: { automated: {} } } };
const failedSync = { operationState: { phase: 'Failed', message: 'why' } };
const parents = (...names) => ({ spec: { parentRefs: names.map((name) => ({ name })) } });
const parent = (name, ...all) => ({ parentRef: { name }, ...conditions(...all) });

const ROWS = {
  's3.aws.upbound.io/Bucket': [
    [conditions('Ready', 'Synced'), 'ready'],
    [conditions('Ready', 'Synced=False:why'), 'waiting: condition Synced is False (why)'],
    [
      conditions('Ready', 'Synced', 'LastAsyncOperation=False:why'),
      'waiting: condition LastAsyncOperation is False (why)',
      managed,
    ],
    [conditions('Synced'), 'waiting: it has no condition Ready', managed],
    [
      conditions('Synced=False'),
      'ready: its reconciliation is paused',
      { ...managed, ...annotated('crossplane.io/paused') },
    ],
  ],
  'aws.upbound.io/ProviderConfig': [[{ users: 1 }, 'ready']],
  'pkg.crossplane.io/Provider': [
    [conditions('Installed', 'Healthy'), 'ready'],
    [conditions('Installed'), 'waiting: it has no condition Healthy'],
    [conditions('Installed=False:why', 'Healthy'), 'waiting: condition Installed is False (why)'],
  ],
  'sqs.services.k8s.aws/Queue': [
    [conditions('ACK.ResourceSynced'), 'ready'],
    [undefined, 'waiting: it has no condition ACK.ResourceSynced'],
    [conditions('ACK.Terminal:why'), 'failed: condition ACK.Terminal is True (why)', written(1, 2)],
    [conditions('ACK.Terminal:of the update'), 'waiting: condition ACK.Terminal', written(3, 2)],
    [
      conditions('ACK.ResourceSynced=Unknown', 'ACK.Recoverable:why'),
      'waiting: condition ACK.Recoverable is True (why)',
    ],
  ],
  'services.k8s.aws/FieldExport': [[undefined, 'ready']],
  'argoproj.io/Application': [
    [health('Healthy'), 'ready'],
    [undefined, 'waiting: it has no health yet'],
    [health('Progressing'), 'waiting: its health is Progressing'],
    [
      health('Degraded', { resources: [{ kind: 'Pod', name: 'p', health: { status: 'Degraded', message: 'why' } }] }),
      'waiting: its health is Degraded (Pod p: why)',
    ],
    [
      health('Healthy', { conditions: [{ type: 'ComparisonError', message: 'why' }] }),
      'waiting: it reports ComparisonError (why)',
    ],
    [health('Healthy', { conditions: [{ type: 'OrphanedResourceWarning' }] }), 'ready'],
    [health('Healthy', { sync: { status: 'OutOfSync' } }), 'waiting: its sync status is OutOfSync', automated],
    [health('Healthy', { sync: { status: 'OutOfSync' } }), 'ready'],
    [health('Healthy', failedSync), 'waiting: its sync is Failed (why)'],
    [health('Healthy', { ...failedSync, sync: { status: 'Synced' } }), 'ready'],
  ],
  'argoproj.io/ApplicationSet': [
    [conditions('ErrorOccurred=False', 'ResourcesUpToDate'), 'ready'],
    [conditions('ErrorOccurred:why', 'ResourcesUpToDate=False'), 'waiting: condition ErrorOccurred is True (why)'],
  ],
  'helm.toolkit.fluxcd.io/HelmRelease': [
    [conditions('Ready', 'Released'), 'ready'],
    [{}, 'waiting: it has no condition Ready'],
    [conditions('Stalled:why', 'Ready=False'), 'failed: it has stalled (why)'],
    [{ observedGeneration: -1 }, 'ready', { spec: { suspend: true } }],
  ],
  'source.toolkit.fluxcd.io/HelmRepository': [[{ observedGeneration: -1 }, 'ready', { spec: { type: 'oci' } }]],
  'notification.toolkit.fluxcd.io/Alert': [[undefined, 'ready']],
  'cert-manager.io/Certificate': [
    [conditions('Ready', 'Issuing'), 'ready'],
    [conditions('Issuing'), 'waiting: it has no condition Ready'],
    [conditions('Ready=False', 'Issuing=False:why'), 'waiting: condition Issuing is False (why)'],
  ],
  'cert-manager.io/CertificateRequest': [[conditions('Denied:why'), 'failed: condition Denied is True (why)']],
  'kafka.strimzi.io/Kafka': [
    [conditions('Warning:old field', 'Warning:another', 'Ready'), 'ready'],
    [conditions('NotReady:why'), 'waiting: condition NotReady is True (why)'],
    [conditions('ReconciliationPaused'), 'ready', annotated('strimzi.io/pause-reconciliation')],
  ],
  'kafka.strimzi.io/KafkaNodePool': [[{ conditions: [] }, 'ready']],
  'karpenter.sh/NodePool': [
    [conditions('Ready', 'NodeRegistrationHealthy=Unknown'), 'ready'],
    [
      conditions('Ready', 'NodeRegistrationHealthy=False:why'),
      'waiting: condition NodeRegistrationHealthy is False (why)',
    ],
    [{ nodes: 0 }, 'waiting: it has no condition Ready'],
    [{}, 'ready', { version: 'v1beta1' }],
  ],
  'external-secrets.io/ExternalSecret': [
    [conditions('Ready'), 'ready'],
    [{ refreshTime: null }, 'waiting: it has no condition Ready'],
  ],
  'gateway.networking.k8s.io/Gateway': [
    [conditions('Accepted', 'Programmed'), 'ready'],
    [conditions('Accepted'), 'waiting: it has no condition Programmed'],
    [
      { ...conditions('Programmed'), listeners: [{ name: 'https', ...conditions('ResolvedRefs=False:why') }] },
      'waiting: for listener https, condition ResolvedRefs is False (why)',
    ],
  ],
  'gateway.networking.k8s.io/HTTPRoute': [
    [{ parents: [parent('a', 'Accepted', 'ResolvedRefs'), parent('former', 'Accepted=False')] }, 'ready', parents('a')],
    [{ parents: [parent('a', 'Accepted')] }, 'waiting: its parent b has not accepted it', parents('a', 'b')],
    [
      { parents: [parent('a', 'Accepted=False:why')] },
      'waiting: for a, condition Accepted is False (why)',
      parents('a'),
    ],
    [
      { parents: [parent('a', 'Accepted', 'ResolvedRefs=False:why')] },
      'waiting: for a, condition ResolvedRefs',
      parents('a'),
    ],
    [{ parents: 'odd' }, 'ready'],
  ],
  'gateway.networking.k8s.io/ReferenceGrant': [[undefined, 'ready']],
  'example.com/Widget': [
    [conditions('Ready', 'Degraded=False', 'NoError'), 'ready'],
    [conditions('Ready', 'Degraded:why'), 'waiting: condition Degraded is True (why)'],
    [conditions('ReconcileError:why'), 'waiting: condition ReconcileError is True (why)'],
    [conditions('Ready', 'Healthy=False:why'), 'waiting: condition Healthy is False (why)'],
    [{ conditions: [{ type: 'Failed', status: 'True', observedGeneration: 1 }] }, 'ready'],
    [{ phase: 'Failed', message: 'why' }, 'waiting: its phase is Failed (why)'],
    [{ phase: 'FailedValidation', validationErrors: ['why'] }, 'waiting: its phase is FailedValidation (why)'],
    [{ phase: 'PartiallyFailed' }, 'waiting: its phase is PartiallyFailed'],
    [{ phase: 'Unavailable' }, 'waiting: its phase is Unavailable'],
    [{ state: 'NoErrors' }, 'ready: it exists'],
    [{ state: 'Running, and no job has failed' }, 'ready: it exists'],
    [{ health: 'red' }, 'waiting: its health is red'],
    [conditions('Ready', 'Ready=False:why'), 'waiting: condition Ready is both True and False (why)'],
    [conditions('Ready', 'Ready=Unknown'), 'waiting: condition Ready is Unknown', { waitFor: { condition: 'Ready' } }],
    [conditions('Ready', 'Ready'), 'ready'],
    [conditions('Ready', 'Degraded'), 'ready', { waitFor: { condition: 'Ready' } }],
  ],
};

describe.each(Object.entries(ROWS))('%s', (name, rows) => {
  test.each(rows.map(([status, expected, rest]) => [status, rest, expected]))('%j %j', (status, rest, expected) =>
    expect(judge(name, status, rest).slice(0, expected.length)).toBe(expected),
  );
});
