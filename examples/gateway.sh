#!/bin/sh
# Start the gateway first:  runledger serve --upstream https://api.openai.com --history new
# Each request holds only the new message. The ledger supplies the history, and keeps it within the window.
set -eu
: "${OPENAI_API_KEY:?Set OPENAI_API_KEY.}"

for text in "My name for the project is Heron." "What did I call the project?"; do
  curl -sS --fail-with-body "${GATEWAY:-http://127.0.0.1:8787}/s/chat-42/v1/chat/completions" \
    -H "authorization: Bearer $OPENAI_API_KEY" -H "content-type: application/json" \
    -d "{\"model\": \"gpt-5.2\", \"messages\": [{\"role\": \"user\", \"content\": \"$text\"}]}"
  echo
done
