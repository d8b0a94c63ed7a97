import { createClient, nodeTransport, type Client } from '@retinue/client';
import type { RunSetup } from '@retinue/contracts';
import type { DaemonSettings } from '../settings.js';

/** The API, with a run's own token. The machine's credential is good for its link and nothing else. */
export const runClient = ({ token, workspace_id }: RunSetup, settings: DaemonSettings): Client =>
  createClient({
    serverUrl: settings.server_url,
    token,
    workspaceId: workspace_id,
    allowInsecureHttp: settings.allow_insecure_http,
    transport: nodeTransport,
  });
