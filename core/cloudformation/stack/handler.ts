import type { Mapping } from '../../contract/schema';

/** A custom resource request, less its `ResponseURL`. Resources of AWS's own types get the same. */
export interface ResourceRequest {
  readonly RequestType: 'Create' | 'Update' | 'Delete';
  readonly RequestId: string;
  readonly StackId: string;
  readonly ResourceType: string;
  readonly LogicalResourceId: string;
  readonly PhysicalResourceId?: string;
  readonly ResourceProperties: Mapping;
  readonly OldResourceProperties?: Mapping;
}

export interface ResourceResponse {
  readonly Status: 'SUCCESS' | 'FAILED';
  readonly PhysicalResourceId?: string;
  readonly Reason?: string;
  /** What `Fn::GetAtt` reads. */
  readonly Data?: Mapping;
  readonly NoEcho?: boolean;
}

/** Carries out one request. `undefined` means that no answer came in time. An error counts as a failure. */
export type ResourceHandler = (request: ResourceRequest) => Promise<ResourceResponse | undefined>;
