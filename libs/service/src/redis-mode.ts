/** A queue is several keys that one script changes together, which a cluster refuses with CROSSSLOT. */
export async function refuseClusterMode(redis: { info(): Promise<string> }): Promise<void> {
  if (/^cluster_enabled:1/m.test(await redis.info()))
    throw new Error(
      'RETINUE_REDIS_URL names a Redis in cluster mode, which Retinue cannot use. Give it one with cluster mode disabled.',
    );
}
