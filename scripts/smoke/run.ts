import { randomBytes } from 'node:crypto';
import { messageOf } from '../../core/contract/failure';

export interface Run {
  /** For what it creates. */
  readonly name: string;
  readonly interrupted: AbortSignal;
  /** Reports an error and goes on, so that a failure to clean up cannot hide it. */
  readonly fail: (error: unknown) => void;
}

export function startRun(kind: string): Run {
  const interruption = new AbortController();
  process.on('SIGINT', () => {
    console.error('Interrupted. The stack will be deleted once it is at rest.');
    interruption.abort();
  });
  return {
    name: `cfn-kubernetes-${kind}-${randomBytes(4).toString('hex')}`,
    interrupted: interruption.signal,
    fail(error) {
      console.error(messageOf(error));
      process.exitCode = 1;
    },
  };
}
