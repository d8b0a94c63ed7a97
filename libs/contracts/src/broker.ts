/** How the gateway carries a tool's HTTP exchange with the MCP broker, which is part of mcp-registry. */

/** On the gateway's HTTP port. A server's id follows. */
export const BROKER_PATH = '/mcp';
export const MAX_BROKER_REQUEST_BYTES = 4 * 1024 * 1024;
/** The broker answers every read within this time, with an empty part if it has nothing. */
export const BROKER_QUIET_MS = 5_000;

export interface BrokerRequest {
  /** Chosen by the gateway, so that it can cancel before it has heard anything. */
  exchange_id: string;
  token: string;
  server_id: string;
  method: 'GET' | 'POST' | 'DELETE';
  /** The request opens a stream of notifications, which does not end by itself. */
  is_stream: boolean;
  headers: Record<string, string>;
  body?: string;
  /** Where a legacy SSE server takes its messages, as the broker sealed it. */
  endpoint?: string;
}

/** The gateway asks for each part once the tool has taken the last, so a slow tool slows the server and fills no memory. */
export interface BrokerPart {
  head?: { status: number; headers: Record<string, string> };
  text?: string;
  /** The stream has had an event with an id, so a tool asks for the rest by itself if it breaks. */
  is_resumable?: boolean;
  /** `broken` means that the reply is incomplete. */
  end?: 'whole' | 'broken';
}

/** A request here gets the next part. A message with no reply subject cancels the exchange. */
export const exchangeSubject = (exchangeId: string): string => `broker.${exchangeId}`;
