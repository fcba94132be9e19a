import { Redactor, spelledOutIn } from '../../core/secrets/redact';
import { markedNames } from './unknowns';

/** What the command must not print. All that it prints of a template or a cluster passes `shown`. */
class Sink extends Redactor {
  private readonly publicValues: unknown[] = [];
  private isPublic = spelledOutIn(() => '');

  /** A plan's stand-in for a secret that was not given is no secret. */
  override add(secret: string): void {
    if (markedNames(secret).length === 0) super.add(secret);
  }

  /** A secret may happen to share its letters with a name or a field, which anyone who sees the stack can read. */
  allow(value: unknown): void {
    this.publicValues.push(value);
    this.isPublic = spelledOutIn(() => JSON.stringify(this.publicValues));
  }

  shown(text: string): string {
    return this.redact(text, this.isPublic);
  }
}

export const sink = new Sink();
