import { Redactor, spelledOutIn } from '../../core/secrets/redact';
import { markedNames } from './unknowns';

/**
 * Holds the secrets that the command must not print. All output about a template or a cluster passes through `shown`.
 */
class Sink extends Redactor {
  private readonly publicValues: unknown[] = [];
  private isPublic = spelledOutIn(() => '');

  /** Skips the marker that a plan uses for a secret that was not given: the marker is no secret. */
  override add(secret: string): void {
    if (markedNames(secret).length === 0) super.add(secret);
  }

  /**
   * Marks a value as public, such as a name that anyone who sees the stack can read. It is then printed even where it
   * happens to share letters with a secret.
   */
  allow(value: unknown): void {
    this.publicValues.push(value);
    this.isPublic = spelledOutIn(() => JSON.stringify(this.publicValues));
  }

  shown(text: string): string {
    return this.redact(text, this.isPublic);
  }
}

export const sink = new Sink();
