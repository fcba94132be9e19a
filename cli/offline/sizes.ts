import { messageOf } from '../../core/contract/failure';
import { AWS_LIMITS } from '../../core/contract/limits';
import { problemAt } from '../../core/cloudformation/template/template';
import type { Input } from '../template/input';
import { packaged } from '../template/packaged';
import { engineResources } from '../template/selection';
import type { Finding } from './findings';

const NEAR = 0.9;

export function templateSize({ written }: Input): Finding[] {
  const start = { file: written.file, line: 1, column: 1 };
  try {
    const { length } = packaged(written);
    if (length < NEAR * AWS_LIMITS.templateBytes) return [];
    const message = `Once packaged, the template is ${length} bytes, near CloudFormation's limit of ${AWS_LIMITS.templateBytes}.`;
    return [{ severity: 'warning', ...start, message }];
  } catch (error) {
    return [{ severity: 'error', ...start, message: messageOf(error) }];
  }
}

/** An Update carries the old properties and the new, so a resource too large for that can be created but never changed. */
export function eventSizes(input: Input): Finding[] {
  const evaluator = input.evaluator(undefined, input.uploaded);
  const { eventBytes } = AWS_LIMITS;
  return engineResources(evaluator).flatMap((id) => {
    const bytes = 2 * Buffer.byteLength(JSON.stringify(evaluator.properties(id)));
    if (bytes < NEAR * eventBytes) return [];
    const isOver = bytes > eventBytes;
    const message = `makes an Update event of ${bytes} bytes, ${isOver ? 'over' : 'near'} Lambda's limit of ${eventBytes}. Split it, or give large entries a source`;
    return [{ severity: isOver ? 'error' : 'warning', ...problemAt(input.source, ['Resources', id], message) }];
  });
}
