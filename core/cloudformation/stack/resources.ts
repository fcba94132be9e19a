import { randomBytes, randomUUID } from 'node:crypto';
import { messageOf } from '../../contract/failure';
import type { ResourceHandler, ResourceRequest, ResourceResponse } from './handler';
import { isSameResource, type ResourceAction, type ResourceState, type StackEvent, type StackState } from './state';

/** A resource as a template wants it. */
export type WantedResource = Omit<ResourceState, 'physicalId' | 'status' | 'attributes' | 'noEcho'>;

const NO_ANSWER: ResourceResponse = {
  Status: 'FAILED',
  Reason: 'CloudFormation did not receive a response from your Custom Resource.',
};

/**
 * Sends one resource's requests and keeps the state in step. A request is recorded before it is sent,
 * so that a state saved at any event knows of everything that may exist.
 */
export class Resources {
  constructor(
    private readonly stackName: string,
    private readonly state: StackState,
    private readonly handler: ResourceHandler,
    private readonly emit: (event: Omit<StackEvent, 'time'>) => void,
  ) {}

  /** `abandoned` ends the wait for an answer, though the handler runs on. */
  async create(wanted: WantedResource, abandoned?: Promise<unknown>): Promise<boolean> {
    // The Delete after a Create that never answered carries an id that CloudFormation made up.
    const physicalId = `${this.stackName}-${wanted.logicalId}-${randomBytes(6).toString('hex').toUpperCase()}`;
    const pending = this.record({ ...wanted, physicalId, status: 'CREATE_IN_PROGRESS', attributes: {} });
    const answers = [this.send(pending, { RequestType: 'Create' })];
    if (abandoned) answers.push(abandoned.then(() => ({ Status: 'FAILED', Reason: 'Resource creation cancelled' })));
    return this.conclude('CREATE', pending, await Promise.race(answers));
  }

  /** An answer with another physical id is a replacement, even if it is a failure. */
  async update(current: ResourceState, wanted: WantedResource): Promise<boolean> {
    const { physicalId, attributes } = current;
    const pending = this.record({ ...wanted, physicalId, attributes, status: 'UPDATE_IN_PROGRESS' });
    const response = await this.send(pending, {
      RequestType: 'Update',
      PhysicalResourceId: physicalId,
      OldResourceProperties: current.properties,
    });
    if ((response.PhysicalResourceId ?? physicalId) !== physicalId) {
      this.state.replaced.push({ ...current, updateReplacePolicy: wanted.updateReplacePolicy });
    }
    return this.conclude('UPDATE', pending, response);
  }

  /** Returns to an earlier physical resource without telling its handler. */
  reinstate(earlier: ResourceState, current: ResourceState): void {
    this.state.replaced.push(current);
    this.record({ ...earlier, status: 'UPDATE_COMPLETE' });
  }

  async delete(resource: ResourceState): Promise<boolean> {
    this.report({ ...resource, status: 'DELETE_IN_PROGRESS' });
    const response = await this.send(resource, { RequestType: 'Delete', PhysicalResourceId: resource.physicalId });
    const renamed = (response.PhysicalResourceId ?? resource.physicalId) !== resource.physicalId;
    if (response.Status === 'FAILED' || renamed) {
      const reason = response.Status === 'FAILED' ? response.Reason : 'Invalid PhysicalResourceId: a Delete changed it';
      this.report({ ...resource, status: 'DELETE_FAILED' }, reason);
      return false;
    }
    this.forget(resource);
    this.report({ ...resource, status: 'DELETE_COMPLETE' });
    return true;
  }

  retain(resource: ResourceState): void {
    this.forget(resource);
    this.report({ ...resource, status: 'DELETE_SKIPPED' });
  }

  forget(resource: ResourceState): void {
    const { resources, replaced } = this.state;
    this.state.replaced = replaced.filter((other) => !isSameResource(other, resource));
    if (resources[resource.logicalId]?.physicalId === resource.physicalId) delete resources[resource.logicalId];
  }

  private conclude(action: ResourceAction, pending: ResourceState, response: ResourceResponse): boolean {
    const physicalId = response.PhysicalResourceId ?? pending.physicalId;
    if (response.Status === 'FAILED') {
      this.record({ ...pending, physicalId, status: `${action}_FAILED` }, response.Reason);
      return false;
    }
    const { Data: attributes = {}, NoEcho: noEcho } = response;
    this.record({ ...pending, physicalId, status: `${action}_COMPLETE`, attributes, noEcho });
    return true;
  }

  private record(resource: ResourceState, reason?: string): ResourceState {
    // An id that comes back is in use again, and must not be cleaned up.
    this.state.replaced = this.state.replaced.filter((other) => !isSameResource(other, resource));
    this.state.resources[resource.logicalId] = resource;
    this.report(resource, reason);
    return resource;
  }

  private report({ logicalId, type, status, physicalId }: ResourceState, reason?: string): void {
    this.emit({ logicalId, type, status, reason, ...(status !== 'CREATE_IN_PROGRESS' && { physicalId }) });
  }

  private async send(
    resource: ResourceState,
    details: Pick<ResourceRequest, 'RequestType' | 'PhysicalResourceId' | 'OldResourceProperties'>,
  ): Promise<ResourceResponse> {
    const request: ResourceRequest = {
      ...details,
      RequestId: randomUUID(),
      StackId: this.state.stackId,
      ResourceType: resource.type,
      LogicalResourceId: resource.logicalId,
      ResourceProperties: resource.properties,
    };
    try {
      return (await this.handler(structuredClone(request))) ?? NO_ANSWER;
    } catch (error) {
      return { Status: 'FAILED', Reason: messageOf(error) };
    }
  }
}
