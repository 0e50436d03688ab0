#pragma once

// glibc has dropped this header, but a server that was built with an old glibc still asks for it.
#include <locale.h>
