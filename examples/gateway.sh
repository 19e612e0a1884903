#!/bin/sh
# Start the gateway first:  runledger serve --upstream https://api.openai.com --history new
# Each request holds only the new message. The ledger supplies the history, and keeps it within the window.
set -eu
: "${OPENAI_API_KEY:?Set OPENAI_API_KEY.}"
GATEWAY=${GATEWAY:-http://127.0.0.1:8787/t/$(cat .runledger/serve.token)}

for text in "My name for the project is Heron." "What did I call the project?"; do
  # The token and the key go by standard input, since other users can see a command's arguments.
  curl -sS --fail-with-body --config - -H "content-type: application/json" \
    -d "{\"model\": \"gpt-5.2\", \"messages\": [{\"role\": \"user\", \"content\": \"$text\"}]}" <<END
url = "$GATEWAY/s/chat-42/v1/chat/completions"
header = "authorization: Bearer $OPENAI_API_KEY"
END
  echo
done
