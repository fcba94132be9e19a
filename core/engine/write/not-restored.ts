import { Failure, messageOf } from '../../contract/failure';
import { OutOfTime } from '../../net/deadline';
import { LockLost, Superseded } from '../locks/lock';

/** An undo has put back all that it could. */
export class NotAllRestored extends Failure {
  constructor(errors: readonly unknown[]) {
    super(errors.map(causeOf).join(' '), {
      remedy:
        'All else has been put back. Remove the cause and continue the rollback, or continue it and skip this ' +
        'resource, then deploy a template that has the object as it is now.',
    });
  }
}

/** A stack that rolls back takes no new template, so advice to change one is left out. */
function causeOf(error: unknown): string {
  const remedy = error instanceof Failure && !error.details.retryForMs ? error.details.remedy : undefined;
  return messageOf(error)
    .replace(remedy ?? '', '')
    .replace(/\.?\s*$/, '.');
}

/** Whether an undo goes on with the other objects after this error. */
export function isRefusal(error: unknown): boolean {
  return (
    error instanceof Failure &&
    !(error instanceof OutOfTime || error instanceof Superseded || error instanceof LockLost)
  );
}
