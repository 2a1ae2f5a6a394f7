package analysersim

import "slices"

// textStyle is how a model writes a trace as text.
type textStyle int

const (
	plainText textStyle = iota
	trailingComma
	// paddedBlock has nine length digits, and a blank before each number.
	paddedBlock
	// plainBlock is a bare #0 when there is no valid trace.
	plainBlock
)

type model struct {
	identity             string
	lowestHz, highestHz  float64
	points               int
	minPoints, maxPoints int
	attenuationStepDB    float64
	text                 textStyle
	// littleEndian is the byte order of a model that has no command for it.
	littleEndian bool
	// alwaysDBm means that the trace does not follow the display's unit.
	alwaysDBm bool
	// commands are the family's own, beside those that all have.
	commands []command
}

const (
	rfAttenuator = "[:SENSe]:POWer[:RF]:ATTenuation"
	dataFormat   = ":FORMat[:TRACe][:DATA]"
	sweepPoints  = "[:SENSe]:SWEep:POINts"
)

var (
	powerUnit = choice(":UNIT:POWer", unit, "DBM", "DBUV", "DBMV")
	initiate  = trigger(":INITiate[:IMMediate]")
	namedData = traceQuery(":TRACe[:DATA]", "TRACe1")
	firstData = traceQuery(":TRACe[:DATA]", "1")
	bigFirst  = choice(":FORMat:BORDer", byteOrder, "NORMal", "SWAPped")
)

func standard(attenuator string, own ...command) []command {
	return slices.Concat(own, ieee488, attenuation(attenuator))
}

func rohdeSchwarz(own ...command) []command {
	return standard(":INPut:ATTenuation", append(own, powerUnit, initiate, abort, namedData, local(":@LOC"),
		choice(":INSTrument[:SELect]", mode, "SANalyzer", "ADEMod"),
		choice(":FORMat[:DATA]", format, "ASC,0|ASCii", "REAL,32"),
		choice(":DISPlay[:WINDow]:TRACe[1]:MODE", traceType, "WRITe", "MAXHold", "AVERage"),
		choice("[:SENSe]:SWEep:COUNt", sweepCount, "0", "1", "10"),
		choice("[:SENSe]:DETector[1][:FUNCtion]:AUTO", autoDetector, on, off))...)
}

func anritsu(own ...command) []command {
	return slices.Concat(own, attenuation(rfAttenuator), []command{powerUnit, initiate, abort, firstData, sweepComplete,
		detectors("[:SENSe]:DETector[:FUNCtion]", "POSitive", "RMS", "NEGative", "SAMPle")})
}

var models = map[string]model{
	"keysight-x": {
		identity: "Keysight Technologies,N9020B,SIMULATED,A.33.03", lowestHz: 10, highestHz: 26.5e9,
		points: 1001, minPoints: 1, maxPoints: 40001, attenuationStepDB: 2,
		commands: standard(rfAttenuator, powerUnit, initiate, abort, namedData, bigFirst, points(sweepPoints),
			choice(":INSTrument[:SELect]", mode, "SA", "BASIC"),
			choice(dataFormat, format, "ASC,8|ASCii", "REAL,32", "REAL,64"),
			detectors("[:SENSe]:DETector:TRACe[1]", "NORMal", "POSitive", "NEGative", "SAMPle", "AVERage", "QPEak"),
			choice("[:SENSe]:DETector:TRACe[1]:AUTO", autoDetector, on, off),
			choice("[:SENSe]:AVERage:TYPE", averageType, "LOG", "RMS", "SCALar"),
			choice(":TRACe[1]:TYPE", traceType, "WRITe", "MAXHold", "AVERage"),
			choice(":TRACe[1]:UPDate[:STATe]", traceUpdate, on, off)),
	},
	"keysight-fieldfox": {
		identity: "Keysight Technologies,N9936B,SIMULATED,A.12.46", lowestHz: 5e3, highestHz: 14.1e9,
		points: 401, minPoints: 2, maxPoints: 10001, attenuationStepDB: 5, littleEndian: true,
		commands: standard(rfAttenuator, trigger(":INITiate(:IMMediate|:RESTart)"), traceQuery(":TRACe[1]:DATA", ""),
			points(sweepPoints), local(":INSTrument:GTL"),
			quoted(choice(":INSTrument[:SELect]", mode, "SA", "NA", "CAT")),
			choice(":FORMat[:DATA]", format, "ASC,0|ASCii", "REAL,32", "REAL,64"),
			choice("[:SENSe]:AMPLitude:UNIT", unit, "DBM", "DBUV", "DBMV"),
			detectors("[:SENSe]:DETector:FUNCtion", "AUTO", "NORMal", "POSitive", "NEGative", "SAMPle", "AVERage"),
			choice("[:SENSe]:AVERage:TYPE", averageType, "AUTO", "LOG", "POWer", "VOLTage"),
			choice(":TRACe[1]:TYPE", traceType, "CLRW", "MAXH", "AVG")),
	},
	"keysight-n934x": {
		identity: "Agilent Technologies,N9344C,SIMULATED,A.08.05", lowestHz: 1e6, highestHz: 20e9,
		points: 461, attenuationStepDB: 5, littleEndian: true,
		commands: standard(rfAttenuator, powerUnit, initiate, namedData,
			choice(":INSTrument[:SELect]", mode, "SA", "TGEN"),
			choice(dataFormat, format, "ASCii", "REAL"),
			detectors("[:SENSe]:DETector:TRACe[1][:FUNCtion]", "NORMal", "POSitive", "NEGative", "SAMPle", "AVERage"),
			choice("[:SENSe]:AVERage:TYPE", averageType, "LOG", "POWer", "VOLTage"),
			choice("[:SENSe]:AVERage:TRACe[1][:STATe]", averaging, off, on),
			choice(":TRACe[1]:MODE", traceType, "WRITe", "MAXHold")),
	},
	"rs-fsv": {
		identity: "Rohde&Schwarz,FSV-7,SIMULATED,2.30 SP1", lowestHz: 10, highestHz: 7e9,
		points: 691, minPoints: 101, maxPoints: 32001, attenuationStepDB: 5, littleEndian: true,
		commands: rohdeSchwarz(points(sweepPoints),
			detectors("[:SENSe]:DETector[1][:FUNCtion]", "APEak", "POSitive", "NEGative", "SAMPle", "RMS", "AVERage", "QPEak")),
	},
	"rs-fph": {
		identity: "Rohde&Schwarz,FPH,SIMULATED,V1.70", lowestHz: 5e3, highestHz: 4e9, points: 711, attenuationStepDB: 5,
		commands: rohdeSchwarz(choice(":FORMat:BORDer", byteOrder, "SWAPped", "NORMal"),
			detectors("[:SENSe]:DETector[1][:FUNCtion]", "APEak", "POSitive", "NEGative", "SAMPle", "RMS")),
	},
	"rigol-dsa": {
		identity: "Rigol Technologies,DSA815,SIMULATED,00.01.18.00.02", lowestHz: 9e3, highestHz: 1.5e9,
		points: 601, attenuationStepDB: 1, text: paddedBlock,
		commands: standard(rfAttenuator, powerUnit, initiate, abort, namedData, bigFirst, local(":SYSTem:COMMunicate:BRMT"),
			choice(dataFormat, format, "ASCii", "REAL,32|REAL"),
			detectors("[:SENSe]:DETector[:FUNCtion]", "POSitive", "NEGative", "NORMal", "RMS", "SAMPle", "VAVerage", "QPEak"),
			choice("[:SENSe]:SWEep:COUNt", sweepCount, "1", "10"),
			choice(":TRACe1:MODE", traceType, "WRITe", "MAXHold")),
	},
	"rigol-rsa": {
		identity: "Rigol Technologies,RSA5065,SIMULATED,00.03.00", lowestHz: 9e3, highestHz: 6.5e9,
		points: 801, minPoints: 101, maxPoints: 10001, attenuationStepDB: 1,
		commands: standard(rfAttenuator, powerUnit, initiate, namedData, bigFirst, points(sweepPoints),
			choice(":INSTrument[:SELect]", mode, "SA", "RTSA"),
			choice(dataFormat, format, "ASC,8|ASCii", "REAL,32", "REAL,64"),
			detectors("[:SENSe]:DETector:TRACe1", "NORMal", "POSitive", "NEGative", "SAMPle", "AVERage", "RAVerage", "QPEak"),
			choice("[:SENSe]:DETector:TRACe1:AUTO", autoDetector, on, off),
			choice(":TRACe1:UPDate:STATe", traceUpdate, on, off),
			choice(":TRACe1:TYPE", traceType, "WRITe", "MAXHold", "AVERage")),
	},
	"siglent-ssa": {
		identity: "Siglent Technologies,SSA3021X Plus,SIMULATED,3.2.2.5.0", lowestHz: 9e3, highestHz: 2.1e9,
		points: 751, attenuationStepDB: 1, text: trailingComma, alwaysDBm: true,
		commands: standard(rfAttenuator, powerUnit, initiate, firstData,
			choice(dataFormat, format, "ASCii", "REAL"),
			detectors("[:SENSe]:DETector:TRACe1[:FUNCtion]", "POSitive", "NEGative", "NORMal", "SAMPle", "AVERage", "QUASi"),
			choice("[:SENSe]:AVERage:TYPE", averageType, "LOGPower", "POWer", "VOLTage"),
			choice(":TRACe1:MODE", traceType, "WRITe", "MAXHold", "AVERage")),
	},
	"anritsu-ms27": {
		identity: `"Anritsu,MS2720T/31/709,SIMULATED,1.37"`, lowestHz: 9e3, highestHz: 9e9,
		points: 551, attenuationStepDB: 5, text: plainBlock, littleEndian: true,
		commands: anritsu(sweepTime("[:SENSe]:SWEep:TIME:ACTual"),
			quoted(choice(":INSTrument[:SELect]", mode, "SPA", "IA")),
			choice(":FORMat[:READings][:DATA]", format, "ASCii", "REAL,32"),
			choice("[:SENSe]:AVERage:TYPE", traceType, "NONE", "SCALar", "MAXimum")),
	},
	"anritsu-ms2710x": {
		identity: "Anritsu,MS27101A,SIMULATED,V2020.6.1", lowestHz: 9e3, highestHz: 6e9,
		points: 501, minPoints: 10, maxPoints: 4001, attenuationStepDB: 5, text: plainBlock, alwaysDBm: true,
		commands: anritsu(points(":DISPlay:POINtcount"),
			choice(dataFormat, format, "ASC,8|ASCii", "REAL,32"),
			choice(":TRACe1:TYPE", traceType, "NORMal", "MAXimum", "AVERage")),
	},
	"generic": {
		identity: "rfgate,Basic analyser,SIMULATED,1.0", lowestHz: 9e3, highestHz: 3.2e9, points: 601, attenuationStepDB: 10, text: paddedBlock,
		commands: standard(rfAttenuator, powerUnit, initiate, abort, namedData,
			choice(dataFormat, format, "ASCii"),
			detectors("[:SENSe]:DETector[:FUNCtion]", "NORMal", "POSitive", "NEGative", "SAMPle", "AVERage", "RMS", "QPEak"),
			choice("[:SENSe]:AVERage[:STATe]", averaging, off, on),
			choice(":TRACe[1]:MODE", traceType, "WRITe", "MAXHold")),
	},
}
