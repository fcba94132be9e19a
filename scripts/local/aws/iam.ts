import { randomBytes } from 'node:crypto';
import { type Account, accountIdOf } from './account';
import { evaluate, type PolicyDocument } from './policy';
import { AwsError, type Session } from './service';
import { signatureOf, type SignedRequest } from './signature';

export interface Role {
  readonly arn: string;
  /** Without any, everything is allowed. An empty list allows nothing. */
  policies?: PolicyDocument[];
  /** The roles that may assume this one. Without a list, any may. */
  trusts?: string[];
  /** As with policies that are seconds old: the role's first so many requests for each action are denied. */
  lag?: number;
}

export type { Session };

export interface AwsCall {
  /** The role's ARN. */
  readonly principal: string;
  readonly action: string;
  readonly resource: string;
  readonly allowed: boolean;
}

const randomId = (): string => randomBytes(4).toString('hex').toUpperCase();

/** Roles, their temporary credentials, and the record of what they asked for. */
export class Iam {
  /** Every access key begins with it, which tells this stand-in's tokens from another's. */
  readonly keyPrefix = `ASIA${randomId()}`;
  readonly calls: AwsCall[] = [];
  /** By ARN. */
  readonly roles = new Map<string, Role>();
  private readonly sessions = new Map<string, Session>();

  constructor(private readonly account: Account) {}

  /** Pass an ARN instead of a name for a role in another account. */
  createRole(name: string, policies?: PolicyDocument[]): Role {
    const role = { arn: name.startsWith('arn:') ? name : this.account.arn('iam', `role/${name}`, ''), policies };
    this.roles.set(role.arn, role);
    return role;
  }

  startSession(roleArn: string, name: string, seconds = 12 * 3600): Session {
    const assumed = `assumed-role/${roleArn.split('/').at(-1)}/${name}`;
    const session = {
      roleArn,
      arn: `arn:${this.account.partition}:sts::${accountIdOf(roleArn)}:${assumed}`,
      accessKeyId: this.keyPrefix + randomId(),
      secretAccessKey: randomBytes(30).toString('base64'),
      // As long as a real one, and with the characters that a URL must escape.
      sessionToken: `IQo+/${randomBytes(700).toString('base64')}`,
      expiresAt: Date.now() + seconds * 1000,
    };
    this.sessions.set(session.accessKeyId, session);
    return session;
  }

  authenticate(request: SignedRequest, signature: string, sessionToken: unknown): Session {
    const session = this.sessions.get(request.credential.split('/')[0] ?? '');
    if (!session || session.sessionToken !== sessionToken || !this.roles.has(session.roleArn)) {
      throw new AwsError(403, 'UnrecognizedClientException', 'The security token included in the request is invalid.');
    }
    if (session.expiresAt < Date.now()) {
      throw new AwsError(403, 'ExpiredTokenException', 'The security token included in the request is expired');
    }
    if (signatureOf(request, session.secretAccessKey) !== signature) {
      const message = 'The request signature we calculated does not match the signature you provided.';
      throw new AwsError(403, 'InvalidSignatureException', message);
    }
    return session;
  }

  authorize(caller: Session, action: string, resource: string): void {
    const { policies, lag } = this.roles.get(caller.roleArn) ?? { policies: [] };
    const isEarly =
      lag && this.calls.filter((one) => one.principal === caller.roleArn && one.action === action).length < lag;
    const verdict = isEarly ? 'Silent' : policies ? evaluate(policies, action, resource) : 'Allow';
    this.calls.push({ principal: caller.roleArn, action, resource, allowed: verdict === 'Allow' });
    if (verdict === 'Deny')
      throw denied(caller, action, resource, ' with an explicit deny in an identity-based policy');
    if (verdict === 'Silent') {
      throw denied(caller, action, resource, ` because no identity-based policy allows the ${action} action`);
    }
  }
}

export function denied(caller: Session, action: string, resource: string, why = ''): AwsError {
  const message = `User: ${caller.arn} is not authorized to perform: ${action} on resource: ${resource}${why}`;
  return new AwsError(403, 'AccessDeniedException', message);
}

/** The variables with which an AWS SDK acts as this session. */
export function credentialsEnv(session: Session): Record<string, string> {
  return {
    AWS_ACCESS_KEY_ID: session.accessKeyId,
    AWS_SECRET_ACCESS_KEY: session.secretAccessKey,
    AWS_SESSION_TOKEN: session.sessionToken,
  };
}
