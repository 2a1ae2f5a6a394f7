package cli

import "rfgate/internal/winservice"

var host = winservice.Host
