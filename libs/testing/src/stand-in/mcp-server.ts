/** A stdio MCP server with one tool, which answers with a word from its own environment. It is built into one file. */
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'stand-in', version: '1.0.0' });
server.registerTool('word', { description: 'Says the word.' }, () => ({
  content: [{ type: 'text', text: `The word is ${process.env.WORD}.` }],
}));
await server.connect(new StdioServerTransport());
