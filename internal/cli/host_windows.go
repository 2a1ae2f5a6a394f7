package cli

import "rfgate/internal/winservice"

type host = winservice.Host
