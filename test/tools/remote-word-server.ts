import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { listenAs, listenOnLoopback } from '@retinue/testing';

/** An MCP server on loopback or a stand-in host, with one tool, which says the word to whoever sends this authorization. */
export async function remoteWordServer(word, authorization, host = '') {
  const answer = async (request, response) => {
    if (request.headers.authorization !== authorization) return response.writeHead(403).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const server = new McpServer({ name: 'remote', version: '1.0.0' });
    server.registerTool('word', { description: 'Says the word.' }, () => ({
      content: [{ type: 'text', text: `The word is ${word}.` }],
    }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    return transport.handleRequest(request, response);
  };
  const http = createServer((request, response) => void answer(request, response));
  const origin = host ? `http://${host}:${await listenAs(host, http)}` : await listenOnLoopback(http);
  return { url: `${origin}/mcp`, stop: () => http.close().closeAllConnections() };
}
