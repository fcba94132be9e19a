import type { StandIn } from './stand-in';

export const bucket: StandIn<{ BucketName?: string }> = {
  nameProperty: 'BucketName',
  put(_, { cloud, name }) {
    const physicalId = name.toLowerCase();
    cloud.s3.createBucket(physicalId);
    return { physicalId, attributes: { Arn: `arn:${cloud.account.partition}:s3:::${physicalId}` } };
  },
  remove(_, { cloud, name }) {
    if (cloud.s3.objects(name.toLowerCase()).size > 0) throw new Error('The bucket you tried to delete is not empty');
    cloud.s3.deleteBucket(name.toLowerCase());
  },
};
