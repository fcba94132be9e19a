import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { ADMIN_GROUP } from '../control-plane/admin';
import type { ControlPlane } from '../control-plane/control-plane';
import { registerVerifier, type TokenQuestion, type TokenStatus } from '../control-plane/token-webhook';
import { answering, json, listen, LOOPBACK } from '../network/loopback';

export interface Grant {
  readonly user: string;
  readonly seconds: number;
  /** Whether the API server takes it as an administrator's. */
  readonly opensClusters: boolean;
}

/** The short-lived tokens that the other clouds issue, and their check for the API server. */
export class Tokens {
  readonly issued = new Map<string, Grant & { expiresAt: number }>();
  private readonly prefix = `CLOUD${randomBytes(6).toString('hex')}`;

  issue(grant: Grant): string {
    const token = `local.${Buffer.from(this.prefix + randomBytes(16).toString('hex')).toString('base64url')}`;
    this.issued.set(token, { ...grant, expiresAt: Date.now() + 1000 * grant.seconds });
    return token;
  }

  grantOf(token: string): Grant | undefined {
    const grant = this.issued.get(token);
    return grant && grant.expiresAt > Date.now() ? grant : undefined;
  }

  /** Gives the function that stops it. */
  async serve(plane: ControlPlane): Promise<() => Promise<void>> {
    const server = createServer(answering((_, body) => json(this.review(JSON.parse(body.toString())))));
    const { port, stop } = await listen(server);
    const unregister = registerVerifier(plane, this.prefix, `http://${LOOPBACK}:${port}`);
    return () => {
      unregister();
      return stop();
    };
  }

  private review({ token }: TokenQuestion): TokenStatus {
    const grant = this.grantOf(token);
    if (!grant?.opensClusters) return { authenticated: false };
    return { authenticated: true, user: { username: grant.user, groups: [ADMIN_GROUP] } };
  }
}
